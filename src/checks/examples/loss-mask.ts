import { LONGEST_HEADER, speakerOf } from '../../batches/ends.js'
import { fillOf, type PaddingIds } from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import { InputError, NotApplicable, UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { createReport, type CheckReport } from '../../core/report.js'
import { RowFaults, type RowFault } from '../../core/row-faults.js'
import type { TrainOn } from '../../prompts/example.js'
import type { ChatTemplate } from '../../prompts/template/index.js'
import { Pieces } from '../../tokenizers/pieces.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { CutStream } from './cut-stream.js'
import { judgeMask, MASK_FAULTS } from './mask-faults.js'
import { readItems, refuseNothing, type Item, type Sequence } from './sequences.js'
import { maskCase } from './show.js'
import { TurnFinder } from './turns.js'

export interface LossMaskSettings extends PaddingIds {
  tokenizer: LoadedTokenizer | undefined
  /** Looked for only when a row does not know its own parts. */
  template: () => Promise<ChatTemplate | undefined>
  trainOn: TrainOn | undefined
  everyAnswer: boolean
  bosId: number | undefined
  stopTokens: readonly (string | number)[]
}

const OWN_REMARKS = new Set(['boundary-token-merge', 'stop-token-not-trained'])

export async function checkLossMask(
  feed: Feed<unknown>,
  settings: LossMaskSettings,
  context: RunContext,
): Promise<CheckReport> {
  const { tokenizer, everyAnswer, bosId, eosId } = settings
  const pieces = tokenizer && new Pieces(tokenizer)
  const stopIds = new Set(eosId === undefined ? [] : [eosId])
  for (const token of settings.stopTokens) stopIds.add(await idOf(token, tokenizer))
  let lookingForTurns: Promise<TurnFinder | undefined> | undefined
  const turnFinder = async (): Promise<TurnFinder | undefined> => {
    const template = await settings.template()
    await pieces?.learn([...stopIds])
    return (
      template &&
      pieces &&
      new TurnFinder(
        template,
        pieces,
        [...stopIds].map((id) => pieces.text([id])),
      )
    )
  }

  const faults = new RowFaults()
  const stream = new CutStream()
  let waitingRows = 0
  const totals = { batches: 0, rows: 0, faultyRows: 0, rowsWithoutTurns: 0, tokens: 0, trainedTokens: 0 }
  for await (const { rows, batch } of readItems(feed, settings, context)) {
    if (batch) totals.batches++
    // A completion mask leaves earlier answers, which are part of the prompt, out on purpose.
    const trainOn =
      settings.trainOn ?? (batch?.lossMasks.some(({ name }) => /^completion/i.test(name)) ? 'completion' : 'assistant')
    const maskedId = maskedById(rows, fillOf(settings))
    const isStop = (id: number): boolean => stopIds.has(id)
    const someStops = rows.some(({ sequences: [first] }) => isStop(first!.ids[first!.end - 1]!))
    const closes = pieces ? (id: number) => isStop(id) || pieces.isSpecial(id) : someStops ? isStop : undefined
    const rules = { trainOn, everyAnswer, bosId, maskedId, stopIds, closes }
    for (const { sequences, remarks } of rows) {
      const seen = new Set<RowFault>()
      let hasTurns = true
      for (const sequence of sequences) {
        const { ids, trained, start, end } = sequence
        if (!trained)
          throw new (totals.rows === 0 ? NotApplicable : InputError)('This batch has neither labels nor a loss mask.', {
            location: batch?.location,
            fix: 'If they have an unusual name, give it in batches(source, { fields }).',
          })
        const finder = sequence.parts ? undefined : await (lookingForTurns ??= turnFinder())
        if (finder) await pieces!.learn(ids)
        const parts = sequence.parts ?? finder?.find(sequence, trainOn)
        hasTurns &&= parts !== undefined
        const judged = judgeMask({ ...sequence, trained }, parts, rules)
        const starts = finder?.wholeStarts(sequence) ?? [start, ...sequence.documents].map((at) => !trained[at + 1])
        if (end > start) stream.addRow(sequence, starts)
        if (finder && !parts && end > start) {
          judged.delete(MASK_FAULTS.cut)
          const [fault, position] =
            starts[0] && sequence.mayBeCut ? [MASK_FAULTS.cut, end - 1] : [MASK_FAULTS.noTurns, start]
          if (!judged.has(MASK_FAULTS.none)) judged.set(fault, { position })
        } else if (!parts && trainOn !== 'all' && (await isUnmaskedChat(sequence, pieces, settings)))
          judged.set(MASK_FAULTS.noTemplate, { position: start })
        for (const [found, { position, note }] of judged) {
          // The format may know why.
          const fault = remarks.find((remark) => remark.fault.code === found.code)?.fault ?? found
          if (seen.has(fault)) continue
          seen.add(fault)
          await pieces?.learn(ids)
          const sink = stream.holds(fault) ? stream.faults : faults
          sink.add(fault, () => maskCase(sequence, position, pieces, note))
        }
        totals.tokens += end - start
        for (let i = start + 1; i < end; i++) if (trained[i]) totals.trainedTokens++
      }
      for (const { fault, note, position, evidence } of remarks.filter((remark) =>
        OWN_REMARKS.has(remark.fault.code),
      )) {
        if (!seen.has(fault))
          faults.add(fault, () => ({ location: { ...sequences[0]!.location, position }, note, evidence }))
        seen.add(fault)
      }
      totals.rows++
      if (seen.size > 0) totals.faultyRows++
      if (seen.size > 0 && [...seen].every((fault) => CutStream.mayExplain(fault))) waitingRows++
      if (!hasTurns) totals.rowsWithoutTurns++
    }
  }

  if (stream.explains) totals.faultyRows -= waitingRows
  const { rows, faultyRows, rowsWithoutTurns, tokens, trainedTokens } = totals
  refuseNothing(tokens, feed, context)
  const hasTemplate = (await lookingForTurns) !== undefined
  if (stream.explains)
    context.notes.add('Long conversations are split between rows, so an answer at the end of one goes on in another.')
  else faults.merge(stream.faults.counts())
  const lacking = hasTemplate
    ? `No assistant turn was found in ${plural(rowsWithoutTurns, 'row')}`
    : 'There is no chat template'
  return createReport({
    check: 'toHaveSoundLossMask',
    checked: rows,
    read: `${plural(rows, 'row')} from ${feed.description}`,
    expected:
      rowsWithoutTurns === rows && !hasTemplate
        ? 'loss on the text and its stop tokens, and none on padding'
        : `loss on ${settings.trainOn === 'last' ? 'the last answer and its' : 'the answers and their'} stop token${settings.trainOn === 'all' ? '' : ', and not on what others said'}`,
    measured: `${figure(faultyRows)} of ${plural(rows, 'row')} with a fault; ${percent(tokens && trainedTokens / tokens)} of ${plural(tokens, 'token')} are trained`,
    metrics: totals,
    notes:
      rowsWithoutTurns > 0
        ? [`${lacking}, so only padding, BOS, stop tokens and empty masks were checked${hasTemplate ? ' there' : ''}.`]
        : [],
    findings: faults.findings(),
  })
}

/** Without a template, a row in which all is trained is plain text, unless the user or its first tokens say otherwise. */
async function isUnmaskedChat(
  { ids, trained, start, end }: Sequence,
  pieces: Pieces | undefined,
  { trainOn }: LossMaskSettings,
): Promise<boolean> {
  if (end - start < 2 || trained!.slice(start + 1, end).includes(false)) return false
  if (trainOn !== undefined) return true
  const opening = ids.slice(start, start + LONGEST_HEADER)
  await pieces?.learn(opening)
  return pieces !== undefined && speakerOf(pieces.text(opening)) !== undefined
}

function maskedById(rows: Item['rows'], padId: number | undefined): number | undefined {
  const isTrained = rows.some(({ sequences }) =>
    sequences.some(({ ids, trained }) => ids.some((id, i) => id === padId && trained?.[i])),
  )
  return isTrained ? undefined : padId
}

async function idOf(token: string | number, tokenizer: LoadedTokenizer | undefined): Promise<number> {
  if (typeof token === 'number') return token
  const ids = (await tokenizer?.encode(token)) ?? []
  if (ids.length === 1) return ids[0]!
  throw new UsageError(
    `toHaveSoundLossMask: the stop token ${quote(token)} ${tokenizer ? 'is not one token of this vocabulary' : 'needs a tokenizer'}.`,
  )
}
