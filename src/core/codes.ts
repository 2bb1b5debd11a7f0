export type Severity = 'error' | 'warning'

interface CodeFacts {
  severity: Severity
  /** Whether the finding counts faulty rows, so that `tolerate` can take a share of them. */
  perRow: boolean
}

const rowError: CodeFacts = { severity: 'error', perRow: true }
const rowWarning: CodeFacts = { severity: 'warning', perRow: true }
const error: CodeFacts = { severity: 'error', perRow: false }
const warning: CodeFacts = { severity: 'warning', perRow: false }

/** Every finding code. They are public API, and docs/findings.md explains each. */
export const CODES = {
  'round-trip': rowError,
  'round-trip-whitespace': rowError,
  fertility: error,
  'flattered-by-unknown-tokens': warning,
  'characters-per-token': error,
  'unknown-token': rowError,
  'unknown-id-not-set': warning,
  'non-deterministic': rowError,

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
  'chat-template-changed': warning,
  'snapshot-mismatch': error,

  'id-beyond-embedding': error,
  'duplicate-token-id': error,
  'special-token-split': error,
  'special-token-missing': error,
  'byte-not-covered': error,
  'unreachable-token': warning,
  'baked-in-truncation': warning,
  'baked-in-padding': warning,
  'pad-is-eos': warning,
  'language-parity': error,

  schema: rowError,
  'mixed-column-types': warning,
  'dataset-size': error,
  'empty-text': rowError,
  'lone-surrogate': rowError,
  'nul-character': rowError,
  'control-token-in-content': rowError,
  'replacement-character': rowWarning,
  mojibake: rowWarning,
  duplicate: rowError,
  'near-duplicate': rowError,
  'short-duplicate': rowWarning,
  contamination: rowError,
  'short-overlap': rowWarning,

  'labels-shifted-twice': rowError,
  'labels-not-shifted': rowError,
  'labels-mismatch': rowError,
  'batch-shape': rowError,
  'batch-dtype': rowError,
  'id-out-of-range': rowError,
  'dtype-too-narrow': error,
  'packing-efficiency': error,
  'eos-ratio': error,
  'too-slow': error,
} satisfies Record<string, CodeFacts>

export type FindingCode = keyof typeof CODES
