export type Severity = 'error' | 'warning'

export interface CodeFacts {
  severity: Severity
  /** Whether the finding counts faulty rows, so that `tolerate` can take a share of them. */
  perRow: boolean
  /** Of a warning: the share of the rows above which it is an error. docs/findings.md says what each is set from. */
  ceiling?: number
  /** A part of the named data was not read, so there is no verdict for `.not` to turn round. */
  unread?: boolean
}

const rowError: CodeFacts = { severity: 'error', perRow: true }
const rowWarning: CodeFacts = { severity: 'warning', perRow: true }
const error: CodeFacts = { severity: 'error', perRow: false }
const warning: CodeFacts = { severity: 'warning', perRow: false }
const unread: CodeFacts = { ...error, unread: true }
const warningUpTo = (ceiling: number): CodeFacts => ({ ...rowWarning, ceiling })

/** Every finding code. They are public API, and docs/findings.md explains each. */
export const CODES = {
  'empty-file': unread,
  'missing-file': unread,
  'foreign-file': unread,
  'missing-header': unread,
  'unfinished-file': unread,
  'unlisted-source': unread,

  'round-trip': rowError,
  'round-trip-whitespace': rowError,
  fertility: error,
  'flattered-by-unknown-tokens': error,
  'characters-per-token': error,
  'unknown-token': rowError,
  'unknown-id-not-set': error,
  'non-deterministic': rowError,
  'tokenizer-class-differs': warning,

  'not-first': error,
  'baseline-missing': error,
  'not-lossless': error,
  'lead-not-significant': error,
  'tied-first': warning,
  'baseline-failed': warning,
  'unpinned-source': warning,

  'token-id-changed': error,
  'token-removed': error,
  'special-token-changed': error,
  'encoding-changed': error,
  'tokens-appended': warning,
  'chat-template-changed': error,
  'stop-tokens-changed': error,
  'marker-not-control': error,
  'token-not-printed': error,
  'runtime-differs': warning,
  'snapshot-mismatch': error,

  'id-beyond-embedding': error,
  'duplicate-token-id': error,
  'special-token-split': error,
  'special-token-missing': error,
  'files-disagree': error,
  'byte-not-covered': error,
  'unreachable-token': warning,
  'under-trained-token': error,
  'memorised-token': warning,
  'baked-in-truncation': warning,
  'baked-in-padding': warning,
  'pad-is-eos': warning,
  'language-parity': error,
  'not-parallel': error,

  schema: rowError,
  'mixed-column-types': rowError,
  'dataset-size': error,
  'empty-text': rowError,
  'lone-surrogate': rowError,
  'nul-character': rowError,
  'control-token-in-content': rowError,
  'replacement-character': warningUpTo(0.05),
  mojibake: warningUpTo(0.1),
  secret: rowError,
  // Sets that teach to write letters, to call tools or to anonymise have some in most rows.
  'personal-data': rowWarning,
  // A warning for None as a ground truth, which a few problems really have.
  'degenerate-text': { ...rowError, ceiling: 0.02 },
  'broken-markup': rowError,
  // A warning in chats, where one prompt may well have several answers.
  'conflicting-answers': rowError,
  'low-quality': rowError,
  duplicate: rowError,
  // A warning where nobody asked for it, as in the command line's check.
  'near-duplicate': { ...rowError, ceiling: 0.2 },
  'short-duplicate': warningUpTo(0.4),
  contamination: rowError,
  'short-overlap': warningUpTo(0.4),
  'template-overlap': warning,

  'unknown-role': rowError,
  'role-order': rowError,
  'empty-message': rowError,
  'no-assistant-turn': rowError,
  'invalid-tool-call': rowError,
  'orphan-tool-result': rowError,
  'media-count': rowError,
  'media-missing': rowError,
  'undesirable-answer': rowError,
  'parent-id-cycle': rowError,
  'duplicate-row-id': rowError,
  'orphan-parent': warningUpTo(0.05),
  'ends-with-user': warningUpTo(0.5),
  'row-skipped': warningUpTo(0.05),

  'template-error': rowError,
  'content-dropped': rowError,
  'system-message-dropped': rowError,
  'tool-calls-dropped': rowError,
  'generation-prompt-in-training-text': rowError,
  'generation-prompt-missing': rowError,
  'wrong-stop-token': rowError,
  'reasoning-dropped': rowWarning,
  'template-not-prefix-preserving': rowWarning,
  'generation-prompt-mismatch': rowWarning,
  'tool-arguments-double-encoded': rowError,
  'tool-call-changed': rowError,
  'stray-null': rowError,

  'stop-token-not-trained': rowError,
  'padding-in-loss': rowError,
  'padding-attended': rowError,
  'no-trained-tokens': rowError,
  'prompt-in-loss': rowError,
  'answer-not-trained': rowError,
  'loss-mask-off-by-one': rowError,
  'double-bos': rowError,
  'truncated-ending': rowError,
  'prompt-truncated': rowError,
  'longer-than-model': rowError,
  'negative-context-budget': rowError,
  'example-mismatch': rowError,
  'turns-not-found': rowError,
  'boundary-token-merge': warningUpTo(0.5),
  'answer-cut-from-context': warningUpTo(0.1),
  'empty-context': warningUpTo(0.05),
  'unknown-task': rowWarning,

  'identical-pair': rowError,
  'identical-after-truncation': rowError,
  'prompt-duplicated': rowError,
  'prompt-mismatch': rowError,
  'prompt-length-wrong': rowError,
  'empty-side': rowError,
  'contradictory-pair': warningUpTo(0.1),
  'role-dropped': rowError,
  'length-bias': warning,
  'invalid-label': rowError,
  'one-class': error,
  'contradictory-label': rowError,
  'score-mismatch': rowError,

  'answer-recall': error,
  'answer-offset': rowError,
  'positive-among-negatives': rowError,
  'repeated-text': rowError,
  'column-order': error,
  'ends-with-answer': rowError,

  'labels-shifted-twice': rowError,
  'labels-not-shifted': rowError,
  'labels-mismatch': rowError,
  'batch-shape': rowError,
  'batch-dtype': rowError,
  'id-out-of-range': rowError,
  'dtype-too-narrow': error,
  'packing-efficiency': error,
  'eos-ratio': error,
  'packing-leak': rowError,
  'boundary-mismatch': rowError,
  'repeated-sequence': rowError,
  'shard-index-mismatch': error,
  'document-end-missing': rowError,
  'empty-document': rowError,
  'unfilled-shard': error,
  'mixed-tokenizers': error,
  'foreign-tokens': error,
  'bos-missing': rowError,
  'too-slow': error,

  'attention-leak': rowError,
  'sees-the-future': rowError,
  'padding-changes-output': rowError,
  'loss-mismatch': rowError,

  'row-missing': rowError,
  'row-repeated': rowError,
  'row-cut': rowError,
  'row-changed': rowError,
  'part-dropped': rowError,
  'foreign-text': rowError,

  'sequence-missing': rowError,
  'same-order': error,
  'uneven-ranks': error,
  'resume-mismatch': error,

  score: error,
} satisfies Record<string, CodeFacts>

export type FindingCode = keyof typeof CODES

/** The built-in codes, and those of a user's own checks. */
export type Codes = Readonly<Record<string, CodeFacts>>
