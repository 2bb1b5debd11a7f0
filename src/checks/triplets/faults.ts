import type { RowFault } from '../../core/faults.js'

export const EMPTY_TEXT: RowFault = {
  code: 'empty-text',
  what: 'with an empty query or passage',
  cause: 'An id was not found in the corpus, or the miner found too few negatives and filled up the row.',
  fix: 'Fill in the text, take it out of its list, or drop the row.',
}

export const EMPTY_LIST: RowFault = {
  code: 'empty-text',
  what: 'without a positive, or without a negative',
  cause: 'A filter or the miner left nothing. A trainer that draws from the list stops here, or skips the row.',
  fix: 'Mine more, or drop the row. If no row is meant to have negatives, remove that column.',
}

export const FALSE_NEGATIVE: RowFault = {
  code: 'positive-among-negatives',
  what: 'with a positive among the negatives',
  cause:
    'The miner left the positive out by its id or its exact text, and the corpus has it twice. The model is pushed from the text that it is pulled to.',
  fix: 'Remove that negative. When mining, compare texts without case and spacing.',
}

export const FALSE_NEGATIVE_ACROSS: RowFault = {
  code: 'positive-among-negatives',
  what: 'with a text that has the other role in an earlier row of the same query',
  cause: 'The query has several positives, a row for each, and the miner left out only that of its own row.',
  fix: "Remove that negative. When mining, leave out all of a query's positives.",
}

export const REPEATED_PASSAGE: RowFault = {
  code: 'repeated-text',
  what: 'with one passage twice',
  cause:
    'The corpus has it twice, or the list was filled up by repeating. It counts double, and takes the place of another.',
  fix: 'Keep the first of the two.',
}

export const QUERY_AS_PASSAGE: RowFault = {
  code: 'repeated-text',
  what: 'with the query as its own positive or negative',
  cause:
    'A column was copied, or the queries were mined with the corpus. As a positive it teaches nothing, and as a negative it cannot be learnt.',
  fix: 'Replace that text, or drop the row.',
}

export const UNFIT_SCORES: RowFault = {
  code: 'score-mismatch',
  what: 'with scores that do not fit the texts',
  cause:
    'Texts were added or removed after they were scored, or the teacher failed on them. Distillation then gives a text the score of another, or a loss of NaN.',
  fix: 'Score the row again, with one finite number for each text.',
}

export const REVERSED_SCORES: RowFault = {
  code: 'score-mismatch',
  what: 'with every negative scored above the positives, as nearly all rows have',
  cause: 'The scores are distances or ranks, or the positives and the negatives were swapped.',
  fix: 'Give the better text the higher score.',
}

export const MISPLACED_COLUMN: RowFault = {
  code: 'column-order',
  unit: 'file',
  what: 'with columns in another order than query, positive, negatives',
  cause: 'sentence-transformers takes the columns by their position, whatever their names.',
  fix: "Write them in that order, and no others. If your script calls select_columns, allow: ['column-order'].",
}

export const EXTRA_COLUMN: RowFault = {
  code: 'column-order',
  severity: 'warning',
  unit: 'file',
  what: 'with a further column after the texts',
  cause:
    'sentence-transformers takes every column for an input, but for label and score. This one would be a negative.',
  fix: 'Remove it, in the file or in your script.',
}
