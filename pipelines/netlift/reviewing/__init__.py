"""Reviews of labels: drawing sessions, keeping the answers, and scoring the sessions again."""
