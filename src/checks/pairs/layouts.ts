import { unpadded } from '../../batches/padding.js'
import { sidesAlternate } from '../../batches/pairs.js'
import { labelsOfRows, PROMPT_LENGTHS, valuesOfRows } from '../../batches/preference-fields.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { listSome, quote } from '../../core/quote.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { TokenFields, type TokenSide } from './fields.js'

export interface TokenPair {
  location: Location
  chosen: TokenSide
  rejected: TokenSide
  /** Its prompt length was a number of its own, which a marker can confirm. */
  stored?: boolean
  /** As for a reward model, nothing marks the prompt. Its length is that of the sides' shared start. */
  isUnmarked?: boolean
  margin?: unknown
}

/** One row of KTO. Its KL completion is another row's by design, and is not read. */
export interface TokenAnswer extends TokenSide {
  location: Location
  label: unknown
}

type Sides = Omit<TokenPair, 'location'>

/** The pairs of a batch or of a prepared row. Undefined for a value that is neither. Ids in another layout throw `Refusal`. */
export function readTokenPairs(entry: Entry<unknown>, padId = 0, Refusal = InputError): TokenPair[] | undefined {
  const fields = TokenFields.of(entry)
  if (!fields) return undefined
  const pairs = apart(fields, padId) ?? stacked(fields)
  if (!pairs) {
    if (fields.has('chosen') && fields.has('rejected')) return undefined
    throw new Refusal('These token ids are in no layout of preference pairs that is known.', {
      location: entry.location,
      evidence: `Its fields: ${listSome(Object.keys(fields.raw).map((key) => quote(key)))}`,
      fix: 'Give chosen_ids and rejected_ids, or input_ids with attention_mask: all chosen rows, and then all rejected.',
    })
  }
  const margins = valuesOfRows(fields.raw, 'margin')
  return pairs.map((pair, row) => ({ ...pair, margin: margins?.[row], location: fields.locate(row) }))
}

/** The answers of a batch or of a prepared row that has labels. Undefined for any other value. */
export function readTokenAnswers(entry: Entry<unknown>, padId = 0): TokenAnswer[] | undefined {
  const fields = TokenFields.of(entry)
  const labels = fields && labelsOfRows(fields.raw)
  if (!labels || fields.has('chosen_ids', 'chosen_input_ids', 'input_ids_chosen')) return undefined
  const answers = fields.whole('') ?? fields.afterPrompt('completion', padId)
  if (!answers) return undefined
  if (answers.length !== labels.length)
    throw fields.wrong(`This batch has ${answers.length} rows, but ${labels.length} labels.`)
  return answers.map((answer, row) => ({ ...answer, label: labels[row], location: fields.locate(row) }))
}

/** A field for each side: after a field for the prompt, as TRL prepares rows, or whole. */
function apart(fields: TokenFields, padId: number): Sides[] | undefined {
  const lengths = fields.get(...PROMPT_LENGTHS)
  const [chosen, rejected] = ['chosen', 'rejected'].map(
    (name) => (lengths ? undefined : fields.afterPrompt(name, padId)) ?? fields.unmarked(name, padId),
  )
  if (!chosen || !rejected) return undefined
  return chosen.map((_, row) => {
    if (!lengths) return pairOf(chosen[row]!, rejected[row]!)
    const promptLength = lengths.rows[row]![0]!
    return { chosen: { ...chosen[row]!, promptLength }, rejected: { ...rejected[row]!, promptLength }, stored: true }
  })
}

/** TRL's batch: all chosen rows, and then all rejected. That of its reward trainer has only an attention mask. */
function stacked(fields: TokenFields): Sides[] | undefined {
  const ids = fields.get('input_ids')
  const attention = ids && fields.get('attention_mask')
  const isMarked = fields.has('completion_mask')
  if (!ids || ids.shape.length === 1 || !(isMarked || (attention && !fields.has('labels')))) return undefined
  const half = ids.rows.length / 2
  if (!Number.isInteger(half)) {
    throw fields.wrong(
      `A batch of pairs has an even number of rows, but this one has ${ids.rows.length}.`,
      'Give all chosen rows, and then all rejected rows.',
    )
  }
  const sides = isMarked
    ? fields.whole('')!
    : ids.rows.map((values, row) => ({ ids: unpadded(values, attention!.rows[row]) }))
  const alternate = !isMarked && sidesAlternate(sides)
  return Array.from({ length: half }, (_, i) =>
    alternate ? pairOf(sides[2 * i]!, sides[2 * i + 1]!) : pairOf(sides[i]!, sides[half + i]!),
  )
}

function pairOf(chosen: TokenSide | { ids: number[] }, rejected: typeof chosen): Sides {
  if ('promptLength' in chosen && 'promptLength' in rejected) return { chosen, rejected }
  const promptLength = firstMismatch(chosen.ids, rejected.ids) ?? chosen.ids.length
  return { chosen: { ...chosen, promptLength }, rejected: { ...rejected, promptLength }, isUnmarked: true }
}
