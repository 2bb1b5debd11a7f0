import type { RowFault } from '../../core/faults.js'
import type { Remark } from '../../formats/example.js'

/** What is known of one pair, in whatever form it came. */
export interface JudgedPair {
  remarks: Remark[]
  /** The two sides with their prompt, as values to hash. */
  sides: [chosen: unknown, rejected: unknown]
  /** By how much the chosen side is the longer. */
  lead: number
  /** The prompt, if it is plain text that both sides begin with. */
  echoed?: string
}

/** What is known of one answer with a label. */
export interface JudgedAnswer extends Pick<JudgedPair, 'remarks' | 'echoed'> {
  label: unknown
  /** The answer with its prompt, as a value to hash. Undefined where not all of that is known. */
  content: unknown
  isCut?: boolean
}

export const IDENTICAL: RowFault = {
  code: 'identical-pair',
  what: 'with the same answer on both sides',
  cause:
    'One answer was copied to both sides, or they differ only in what the format drops. Such a pair teaches nothing.',
  fix: 'Drop these rows.',
}

export const IDENTICAL_WHEN_CUT: RowFault = {
  code: 'identical-after-truncation',
  what: 'whose sides are the same once they are cut',
  cause: 'The length limit takes every token in which the sides differ, so the pair teaches nothing.',
  fix: 'Raise maxLength, shorten the prompts, or drop these rows.',
}

export const PROMPT_TWICE: RowFault = {
  code: 'prompt-duplicated',
  what: 'with the prompt twice',
  cause: 'The prompt was written before sides that already begin with it.',
  fix: 'Keep only the answer in each side, or leave the prompt column out.',
}

export const PROMPTS_DIFFER: RowFault = {
  code: 'prompt-mismatch',
  what: 'whose sides answer different prompts',
  cause: 'The sides were joined from different rows, or the prompt was changed in one of them.',
  fix: 'Build both sides from one prompt.',
}

export const NO_SHARED_START: RowFault = {
  code: 'prompt-mismatch',
  what: 'with no prompt, and sides that share no start',
  cause: 'Without a prompt column, the prompt is what both sides begin with. Its column may have an unusual name.',
  fix: "Name it, as in preferencePairs(source, { prompt: 'query' }), or begin both sides with the prompt.",
}

export const STARTS_APART: RowFault = {
  code: 'prompt-mismatch',
  what: 'whose sides share no start',
  cause: 'The answers were tokenized without their prompt, were cut on the left, or are of different rows.',
  fix: 'Begin both sides with the prompt. In a batch, give all chosen rows and then all rejected, in step.',
}

export const STARTS_DIFFER: RowFault = {
  code: 'prompt-mismatch',
  what: 'whose sides differ before the answers start',
  cause: 'The sides answer different prompts, the prompt length is too great, or they were cut or padded on the left.',
  fix: 'Build both sides from one prompt, and keep each rejected row in step with its chosen row.',
}

export const LENGTH_WRONG: RowFault = {
  code: 'prompt-length-wrong',
  what: 'whose prompt length is not where the answer starts',
  cause: 'It was counted on other tokens than these, or found by a marker that the prompt also spells.',
  fix: "Count the prompt in the side's final ids, up to the first token of the answer.",
}

export const LENGTH_ZERO: RowFault = {
  code: 'prompt-length-wrong',
  what: 'with a prompt length of 0, so that the prompt is trained',
  cause: 'The start of the answer was not found, most often because the cut removed its marker.',
  fix: 'Raise maxLength, or drop the rows whose prompt fills it.',
}

export const EMPTY_SIDE: RowFault = {
  code: 'empty-side',
  what: 'with an empty answer',
  cause: 'A generation failed, or a cleaning step left nothing.',
  fix: 'Drop these rows.',
}

export function emptySides(sides: string[]): Remark {
  return { fault: EMPTY_SIDE, note: `in ${sides.join(' and ')}`, side: sides.length === 1 ? sides[0] : undefined }
}

export const CONTRADICTORY: RowFault = {
  code: 'contradictory-pair',
  what: 'with the sides of an earlier pair swapped',
  cause: 'Annotators disagreed, or both orders of a comparison were kept. The two rows cancel out.',
  fix: 'Keep the verdict of the majority, or drop both.',
}

export const SCORES_DISAGREE: RowFault = {
  code: 'score-mismatch',
  what: 'whose scores favour the rejected side',
  cause: 'The sides or their scores were exchanged, or the pairs were made from other scores than these.',
  fix: 'Swap the sides, or drop these rows. If the scores did not decide the pairs, leave their columns out.',
}

export const EMPTY_PROMPT: RowFault = {
  code: 'empty-side',
  what: 'with an empty prompt',
  cause: 'A join found no prompt, or a cleaning step left nothing.',
  fix: 'Drop these rows.',
}

export const INVALID_LABEL: RowFault = {
  code: 'invalid-label',
  what: 'whose label is neither true nor false',
  cause:
    'A trainer stops at such a label, or takes its truth in Python, where the text "False" and -1 are true, and None is false.',
  fix: 'Write true or false, without quotes. In a CSV file, write True and False, or 1 and 0, but not both kinds.',
}

export const BOTH_LABELS: RowFault = {
  code: 'contradictory-label',
  what: 'whose answer has the other label in an earlier row',
  cause:
    'Annotators disagreed, or pairs were taken apart in which one answer both won and lost. The two rows cancel out.',
  fix: 'Keep the verdict of the majority, or drop both.',
}

export const BOTH_LABELS_WHEN_CUT: RowFault = {
  code: 'identical-after-truncation',
  what: 'that the cut makes the same as a row of the other label',
  cause: 'The length limit takes every token in which the desirable answer differs from the undesirable one.',
  fix: IDENTICAL_WHEN_CUT.fix,
}
