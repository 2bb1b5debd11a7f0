import type { RowFault } from '../../core/faults.js'

export const NO_ANSWER: RowFault = {
  code: 'row-skipped',
  what: 'skipped, for want of an answer',
  dropsRow: true,
  cause: 'The answer is empty or missing, so there is nothing to learn from the row.',
  fix: 'Fill in the answer, or drop the row.',
}

export const REPEATED_ID: RowFault = {
  code: 'duplicate-row-id',
  what: 'with the id of an earlier row',
  cause:
    'Tables were joined without new ids, or a row is there twice. A child of this id could belong to either row, so it was linked to neither.',
  fix: 'Give each row an id of its own, and update the parent ids to match.',
}

export const CYCLE: RowFault = {
  code: 'parent-id-cycle',
  what: 'in a cycle of parent ids',
  cause: 'Following the parents leads back to the same row, so the conversation has no start.',
  fix: 'Empty the parent id of the row that comes first.',
}

export const ORPHAN: RowFault = {
  code: 'orphan-parent',
  what: 'with a parent that is not in the data',
  cause:
    'The parent was filtered out, went to another split or has no answer. The row starts a conversation, without what was said before.',
  fix: 'Filter and split by whole conversations. If the row is a start, empty its parent id.',
}
