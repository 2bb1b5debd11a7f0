import { documentSpans } from '../../batches/documents.js'
import type { RowFault } from '../../core/faults.js'
import { plural } from '../../core/numbers.js'
import { SAID_BY_OTHERS, type Part, type TrainOn } from '../../formats/example.js'
import type { Sequence } from '../common/sequences.js'

export const MASK_FAULTS = {
  stop: {
    code: 'stop-token-not-trained',
    what: 'with a stop token that is not trained',
    cause:
      'Padding was masked by its id, which the stop token shares, or the span ends before it, or there is none. The model never learns to stop.',
    fix: 'Mask padding by position or give it a token of its own, and include the stop token in the span.',
  },
  padding: {
    code: 'padding-in-loss',
    what: 'with padding in the loss',
    cause: 'The labels were copied from the ids after padding.',
    fix: 'Set labels to -100 where the attention mask is 0.',
  },
  attended: {
    code: 'padding-attended',
    what: 'with padding that is attended to',
    cause: 'The attention mask was made after padding, or the text was padded before it reached the collator.',
    fix: 'Take the mask from the step that pads, so that it is 0 there.',
  },
  cut: {
    code: 'truncated-ending',
    what: 'with an answer that is cut before its stop token',
    cause:
      "The trainer's length limit cuts these rows. The model learns from them that an answer need not be finished.",
    fix: 'Raise the limit (max_length in TRL, 1,024 by default), or drop or shorten such rows. If it is not reached, append the stop token.',
  },
  noTurns: {
    code: 'turns-not-found',
    what: 'without an assistant turn of the chat template, so who said what could not be checked',
    cause: 'The rows were made with another template, or with none.',
    fix: 'Give the one that the trainer uses, as template. For text that has none, give template: null.',
  },
  noTemplate: {
    code: 'turns-not-found',
    what: 'of chats in which nothing is masked, and no chat template says who said what',
    cause: 'The mask is missing, so questions are trained as answers are.',
    fix: "Give the trainer's template, with its tokenizer. If you train on everything on purpose, set trainOn: 'all'.",
  },
  none: {
    code: 'no-trained-tokens',
    what: 'with no trained token',
    cause: "The answer was cut off, or the mask's marker was not found, as when a template has no {% generation %}.",
    fix: 'Raise the length limit or drop such rows, and check that the mask is made for this template.',
  },
  prompt: {
    code: 'prompt-in-loss',
    what: 'with loss on what others said',
    cause: 'The mask is missing, starts too early, or runs on past an answer.',
    fix: "Mask system, user and tool turns. If you train on everything on purpose, set trainOn: 'all'.",
  },
  answer: {
    code: 'answer-not-trained',
    what: 'with answer tokens that are not trained',
    cause: 'The mask starts too late, ends too early, or covers only some turns.',
    fix: "Train on every assistant turn. If you train only on the last on purpose, set trainOn: 'last'.",
  },
  offByOne: {
    code: 'loss-mask-off-by-one',
    what: 'with a mask that is moved by one token',
    cause: 'The mask was shifted and the labels were not, or the reverse; or it was measured with or without BOS.',
    fix: 'Shift mask and labels together, and measure the prompt as it is encoded in the row.',
  },
  openTurn: {
    code: 'generation-prompt-in-training-text',
    what: 'with an empty assistant turn after the last answer',
    cause: 'The conversation was rendered with add_generation_prompt=True, as for inference.',
    fix: 'Render it with add_generation_prompt=False.',
  },
  bos: {
    code: 'double-bos',
    what: 'with BOS twice',
    cause: 'The template wrote BOS, and the encoder added another.',
    fix: 'Encode rendered text with add_special_tokens=False.',
  },
} satisfies Record<string, RowFault>

export interface MaskRules {
  trainOn: TrainOn
  /** Also the answers that a format left out on purpose must be trained. */
  everyAnswer: boolean
  bosId: number | undefined
  /** The pad id, unless the batch trains it somewhere, and so does not mask by id. */
  maskedId: number | undefined
  stopIds: ReadonlySet<number>
  /** Whether a token ends an answer, for rows without parts. Undefined where that is not known. */
  closes: ((id: number) => boolean) | undefined
}

/** For each fault that a row has, its wrong tokens, turn by turn. */
export type FaultPositions = Map<RowFault, { turns: number[][]; note?: string }>

/** `parts` says who said what. Without it, only what the ids and the mask show by themselves is judged. */
export function judgeMask(
  sequence: Sequence & { trained: boolean[] },
  parts: Part[] | undefined,
  rules: MaskRules,
): FaultPositions {
  const { ids, trained, start, end, documents } = sequence
  const found: FaultPositions = new Map()
  const flag = (fault: RowFault, wrong: number[], note?: string): void => {
    if (wrong.length > 0 && !found.get(fault)?.turns.push(wrong)) found.set(fault, { turns: [wrong], note })
  }
  const all = (from: number, to: number, test: (i: number) => boolean): number[] => {
    const positions: number[] = []
    for (let i = from; i < to; i++) if (test(i)) positions.push(i)
    return positions
  }
  const first = (from: number, to: number, test: (i: number) => boolean): number | undefined => {
    for (let i = from; i < to; i++) if (test(i)) return i
    return undefined
  }
  // Nothing predicts the first token of a document, so its label makes no difference.
  const opens = (i: number): boolean => i === start || documents.includes(i)

  function flagUnclosed(to: number): void {
    const spans = documentSpans(sequence)
    const own = to - spans.find(([, until]) => until === to)![0]
    // Documents that were cut before they were packed are as long as any.
    const isCut = to === end ? sequence.mayBeCut : spans.every(([from, until]) => until - from <= own)
    if (isCut) flag(MASK_FAULTS.cut, [to - 1], `it ends after ${plural(own, 'token')}`)
    else flag(MASK_FAULTS.stop, [to - 1], 'the answer ends without one')
  }

  flag(MASK_FAULTS.padding, [...all(1, start, (i) => trained[i]!), ...all(end, ids.length, (i) => trained[i]!)])
  flag(MASK_FAULTS.attended, sequence.attendedPadding ?? [])
  const bosTwice = (i: number): boolean =>
    ids[i] === rules.bosId && ids[i - 1] === rules.bosId && (i === start + 1 || !rules.stopIds.has(ids[i]!))
  if (rules.bosId !== undefined) flag(MASK_FAULTS.bos, all(start + 1, end, bosTwice))
  if (end > start && first(start + 1, end, (i) => trained[i]!) === undefined)
    return found.set(MASK_FAULTS.none, { turns: [[end - 1]] })

  if (!parts) {
    const isStop = (i: number): boolean => rules.stopIds.has(ids[i]!) || (i === end - 1 && ids[i] === ids[end])
    flag(
      MASK_FAULTS.stop,
      all(start + 1, end, (i) => isStop(i) && !trained[i] && trained[i - 1]! && !isStop(i - 1) && !opens(i)),
    )
    // Where a prompt is masked, what is trained is an answer, which has to end.
    for (const [from, to] of rules.trainOn === 'all' || !rules.closes ? [] : documentSpans(sequence)) {
      const isAnswer = to - from > 3 && !trained[from + 1] && trained[to - 1]
      if (isAnswer && first(to - 2, to, (at) => rules.closes!(ids[at]!)) === undefined) flagUnclosed(to)
    }
    return found
  }

  for (const [i, { name, start: from, end: to }] of parts.entries()) {
    if (name === 'unclosed') flagUnclosed(to)
    const followsAnswer =
      parts[i - 1]?.name === 'stop' && !documents.some((at) => at >= parts[i - 1]!.end && at <= from)
    const isClosed = parts[i + 1]?.name === 'stop' && parts[i + 1]!.end === (documents.find((at) => at > from) ?? end)
    if (!sequence.parts && name === 'answer' && from === to && followsAnswer && isClosed)
      flag(MASK_FAULTS.openTurn, [from])
  }

  /** Tokens beside an answer that are trained only because its span is moved. */
  const explained = new Set<number>()
  parts.forEach((part, index) => {
    if (
      (part.untrained && !rules.everyAnswer) ||
      (part.name !== 'answer' && (part.name !== 'stop' || parts[index - 1]?.name === 'answer'))
    )
      return
    const next = parts[index + 1]
    const stop =
      part.name === 'stop'
        ? part
        : next?.name === 'stop' && next.end > next.start && (!next.untrained || rules.everyAnswer)
          ? next
          : undefined
    const missed = (i: number): boolean => !trained[i] && !opens(i)
    const inAnswer = part.name === 'answer' ? all(part.start, part.end, missed) : []
    const inStop = stop ? all(stop.start, stop.end, missed) : []
    const last = (stop ?? part).end - 1
    const spills = last + 1 < end && !opens(last + 1) && trained[last + 1] === true
    const hasNoRoom = last + 1 >= (sequence.mayEndInPadding ? end - 1 : end) || opens(last + 1)
    // Where nothing spills over, a masked answer of one token looks the same, and that is the plainer thing to say.
    const isLate =
      inAnswer[0] === part.start &&
      last > part.start &&
      first(part.start + 1, last + 1, missed) === undefined &&
      (spills || (hasNoRoom && part.end > part.start + 1))
    const isEarly =
      (inAnswer[0] ?? inStop[0]) === last &&
      trained[part.start - 1] === true &&
      !trained[part.start - 2] &&
      ids[last] !== rules.maskedId
    if (isLate || isEarly) {
      explained.add(isLate ? last + 1 : part.start - 1)
      const wrong = isLate ? [part.start, ...(spills ? [last + 1] : [])] : [last, part.start - 1]
      return flag(MASK_FAULTS.offByOne, wrong, isLate ? 'one too late' : 'one too early')
    }
    flag(MASK_FAULTS.answer, inAnswer)
    if (inAnswer.length === 0 || trained[part.end - 1]) flag(MASK_FAULTS.stop, inStop)
  })
  for (const { name, start: from, end: to } of rules.trainOn === 'all' ? [] : parts) {
    if (SAID_BY_OTHERS.has(name))
      flag(
        MASK_FAULTS.prompt,
        all(from, to, (i) => trained[i]! && !opens(i) && !explained.has(i)),
      )
  }
  return found
}
