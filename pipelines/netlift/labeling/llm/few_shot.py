"""Labelling messages in batches. If the endpoint fails, the answers so far are kept."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import msgspec

from netlift.config.labeling import LanguageModel
from netlift.labeling.classifier import Classification, Exchange, Label
from netlift.labeling.llm.endpoint import Endpoint, EndpointError
from netlift.labeling.llm.prompt import read_answer, request_for

# Past this share of messages with no usable answer, the endpoint counts as broken.
_MAX_REFUSED_SHARE = 0.02


class FewShotClassifier:
    def __init__(self, settings: LanguageModel) -> None:
        self.settings = settings
        self.endpoint = Endpoint(settings)

    @property
    def version(self) -> str:
        prompt = hashlib.sha256(msgspec.json.encode(request_for([Exchange("")]))).hexdigest()[:8]
        return f"llm-{self.settings.model}-{prompt}"

    def classify(self, exchanges: Sequence[Exchange]) -> list[Classification]:
        results = dict(self.answers(exchanges))
        return [results[exchange] for exchange in exchanges]

    def answers(self, exchanges: Sequence[Exchange]) -> Iterator[tuple[Exchange, Classification]]:
        """Yields each distinct exchange with its result. Raises only after all answers received."""
        distinct = list(dict.fromkeys(exchanges))
        size = self.settings.batch_size
        allowed = min(max(1, int(_MAX_REFUSED_SHARE * len(distinct))), len(distinct) - 1)
        refused: list[Exchange] = []
        failure: EndpointError | None = None
        pool = ThreadPoolExecutor(self.settings.concurrency)
        futures = [pool.submit(self._ask, distinct[at : at + size]) for at in range(0, len(distinct), size)]
        try:
            for future in as_completed(futures):
                if future.cancelled():
                    continue
                try:
                    answered = future.result()
                except EndpointError as error:
                    failure, answered = failure or error, {}
                refused += [exchange for exchange, result in answered.items() if result is None]
                yield from ((exchange, result) for exchange, result in answered.items() if result)
                if len(refused) > allowed and not failure:
                    failure = EndpointError(
                        "The labelling endpoint refused the requests, or did not answer in the form asked "
                        "for. It must support structured output (response_format json_schema)."
                    )
                if failure:
                    for waiting in futures:
                        waiting.cancel()
        finally:
            pool.shutdown(cancel_futures=True)
        if failure:
            raise failure
        yield from ((exchange, Classification(covered=False)) for exchange in refused)

    def _ask(self, batch: Sequence[Exchange]) -> dict[Exchange, Classification | None]:
        """Halves a batch that gets no usable answer, to isolate the message that is refused."""
        answer = read_answer(self.endpoint.complete(request_for(batch)), len(batch))
        if answer is not None:
            results = (Classification(tuple(Label(name, 1.0) for name in names)) for names in answer)
            return dict(zip(batch, results, strict=True))
        if len(batch) == 1:
            return {batch[0]: None}
        half = len(batch) // 2
        return self._ask(batch[:half]) | self._ask(batch[half:])
