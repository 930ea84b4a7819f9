"""The default feedback classifier: logistic regression on rules and n-grams, in six languages."""

from netlift.labeling.feedback.accuracy import Accuracy, measured_accuracy
from netlift.labeling.feedback.language import languages
from netlift.labeling.feedback.model import FeedbackClassifier, load

__all__ = ["Accuracy", "FeedbackClassifier", "languages", "load", "measured_accuracy"]
