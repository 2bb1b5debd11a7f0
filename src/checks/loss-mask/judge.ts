import { LONGEST_HEADER, speakerOf } from '../../batches/ends.js'
import { fillOf, paddingIdsOf, type PaddingIds } from '../../batches/padding.js'
import { UsageError } from '../../core/errors.js'
import type { ExecutorOptions } from '../../core/executor.js'
import type { Feed } from '../../core/feed.js'
import { quote } from '../../core/quote.js'
import { once } from '../../core/values.js'
import type { TrainOn } from '../../formats/example.js'
import { formatOf } from '../../formats/tokenize.js'
import { templateOf } from '../../templates/jinja/index.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { optionalTokenizer, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { SpecialIdOptions } from '../common/options.js'
import type { ExampleOrBatch, Sequence } from '../common/sequences.js'
import { judgeMask, MASK_FAULTS, type FaultPositions, type MaskRules } from './faults.js'
import { TurnFinder } from './turns.js'

/** For examples, and batches made of them, each defaults to what the format has. */
export interface LossMaskOptions extends SpecialIdOptions, ExecutorOptions {
  /** Jinja source, a `.jinja` file or the name of one of the tokenizer's templates. Default: the tokenizer's. Null for plain text. */
  template?: string | null
  /** What the trainer means to train on. Default: `assistant`. */
  trainOn?: TrainOn
  /** Tokens that end an answer, besides EOS and the template's own. */
  stopTokens?: readonly (string | number)[]
  bosId?: number
}

interface MaskJudge {
  known: PaddingIds
  pieces: Pieces | undefined
  trainOn: TrainOn | undefined
  /** Looked for only when a row does not know its own parts. */
  turnFinder(): Promise<TurnFinder | undefined>
  rulesFor(item: ExampleOrBatch): MaskRules
  /** `wholeStarts` says, for each document of the row, whether it begins as an example does. */
  judge(
    sequence: Sequence & { trained: boolean[] },
    rules: MaskRules,
  ): Promise<{ found: FaultPositions; hasParts: boolean; wholeStarts: boolean[] }>
}

export async function createMaskJudge(name: string, feed: Feed<unknown>, options: LossMaskOptions): Promise<MaskJudge> {
  const format = await formatOf(feed)
  const tokenizer = format?.tokenizer ?? optionalTokenizer(name, options)
  if (options.template && !tokenizer) throw new UsageError(`${name}: template needs a tokenizer.`)
  const { trainOn = format?.trainOn, bosId = tokenizer?.special.bos, stopTokens = [] } = options
  const everyAnswer = trainOn === 'assistant' && (format?.trainOn === 'last' || format?.trainOn === 'completion')
  const known = paddingIdsOf(feed, options, tokenizer)
  const pieces = tokenizer && new Pieces(tokenizer)
  const stopIds = new Set(known.eosId === undefined ? [] : [known.eosId])
  for (const token of stopTokens) stopIds.add(await idOf(token, tokenizer))
  const isStop = (id: number): boolean => stopIds.has(id)

  const turnFinder = once(async () => {
    if (!pieces || options.template === null) return undefined
    // A format that has no chat template wrote none into its rows, whatever the tokenizer has.
    const template = format && !options.template ? format.template : await templateOf(tokenizer, options.template)
    await pieces.learn([...stopIds])
    const stopTexts = [...stopIds].map((id) => pieces.text([id]))
    return template && new TurnFinder(template, pieces, stopTexts)
  })
  return {
    known,
    pieces,
    trainOn,
    turnFinder,
    rulesFor({ rows, batch }) {
      // A completion mask leaves earlier answers, which are part of the prompt, out on purpose.
      const usual = batch?.lossMasks.some((mask) => /^completion/i.test(mask.name)) ? 'completion' : 'assistant'
      const someStops = rows.some(({ sequences: [first] }) => isStop(first!.ids[first!.end - 1]!))
      const closes = pieces ? (id: number) => isStop(id) || pieces.isSpecial(id) : someStops ? isStop : undefined
      return {
        trainOn: trainOn ?? usual,
        everyAnswer,
        bosId,
        maskedId: maskedById(rows, fillOf(known)),
        stopIds,
        closes,
      }
    },
    async judge(sequence, rules) {
      const { ids, trained, start, end } = sequence
      const finder = sequence.parts ? undefined : await turnFinder()
      if (finder) await pieces!.learn(ids)
      const parts = sequence.parts ?? finder?.find(sequence, rules.trainOn)
      const found = judgeMask(sequence, parts, rules)
      const wholeStarts = finder?.wholeStarts(sequence) ?? [start, ...sequence.documents].map((at) => !trained[at + 1])
      if (finder && !parts && end > start) {
        found.delete(MASK_FAULTS.cut)
        const [fault, position] =
          wholeStarts[0] && sequence.mayBeCut ? [MASK_FAULTS.cut, end - 1] : [MASK_FAULTS.noTurns, start]
        if (!found.has(MASK_FAULTS.none)) found.set(fault, { turns: [[position]] })
      } else if (!parts && rules.trainOn !== 'all' && (await isUnmaskedChat(sequence, pieces, trainOn)))
        found.set(MASK_FAULTS.noTemplate, { turns: [[start]] })
      return { found, hasParts: parts !== undefined, wholeStarts }
    },
  }
}

/** Without a template, a row in which all is trained is plain text, unless the user or its first tokens say otherwise. */
async function isUnmaskedChat(
  { ids, trained, start, end }: Sequence,
  pieces: Pieces | undefined,
  trainOn: TrainOn | undefined,
): Promise<boolean> {
  if (end - start < 2 || trained!.slice(start + 1, end).includes(false)) return false
  if (trainOn !== undefined) return true
  const opening = ids.slice(start, start + LONGEST_HEADER)
  await pieces?.learn(opening)
  return pieces !== undefined && speakerOf(pieces.text(opening)) !== undefined
}

function maskedById(rows: ExampleOrBatch['rows'], padId: number | undefined): number | undefined {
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
