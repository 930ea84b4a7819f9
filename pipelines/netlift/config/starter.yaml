# Settings for netlift. Every key is optional: remove the `#` before those that you need.

# Where the logs are. Without this, netlift reads the inbox beside this file, or the paths given to `run`.
#sources:
#  - name: claude-code
#    path: ~/.claude/projects

# Keep the lake on S3-compatible storage. A source's path can be an s3:// URL too.
#storage:
#  lake: s3://agent-data/netlift

# How many days the estimates cover, or `all`.
#window: 90

# Compare with one model, so that scores stay put when others come and go. The default is the average.
#estimation:
#  baseline: atlas-1

# Your own patterns to redact, beside e-mail addresses, keys and the like.
#privacy:
#  patterns: ['ACME-[0-9]{6}']
#  keep_text: false

# Delete sessions for good this many days after their last activity. It must be at least `window`.
#retention:
#  days: 365

# A ship, hold or stop verdict every night.
#experiments:
#  - baseline: atlas-1
#    candidate: atlas-2

# Your own metrics, signals and scopes. dbt models go in the folder `models` beside this file.
#metrics:
#  long_session: {better: lower, sql: "select session_id, human_turns > 20 as value from sessions"}
#signals:
#  apology: {pattern: '(?i)\bsorry\b', in: agent, polarity: -1}
#scopes:
#  hard: "complexity = 'high'"

# Withhold from reports every figure that rests on fewer than 10 users.
#report:
#  public: true

# Where alerts go, as Apprise URLs. Put those that hold a secret in NETLIFT_ALERT_URLS.
#alerts:
#  notify: ['json://localhost:8000/netlift']
