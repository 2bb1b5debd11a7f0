import { shapedAlike } from '../io/arrays/tensor.js'
import { firstMismatch } from '../tokenizers/show.js'
import type { Batch, Field } from './batch.js'
import { labelsOfRows } from './preference-fields.js'

type Joined = Pick<Batch, 'ids' | 'attentionMask'> & Partial<Batch>

/** The sequences of a preference trainer whose batch has no field `input_ids`, as that trainer joins them. */
export function joinParts(field: Batch['field']): Joined | undefined {
  return (
    afterPrompt(field, ['chosen', 'rejected']) ??
    stackWholeSides(field) ??
    wholeCompletions(field) ??
    afterPrompt(field, ['completion'])
  )
}

/** KTO before 2026, whose completions hold their prompt. */
function wholeCompletions(field: Batch['field']): Joined | undefined {
  const [ids, labels] = [field('completion_input_ids'), field('completion_labels')]
  if (!ids || !labels) return undefined
  return { ids, labels, attentionMask: field('completion_attention_mask'), convention: 'aligned', ignored: [-100] }
}

/** The reward trainer's prepared rows, and its older batches, in which each side is padded by itself. */
function stackWholeSides(field: Batch['field']): Joined | undefined {
  const ofSides = (find: (side: string) => Field | undefined): Field[] =>
    ['chosen', 'rejected'].flatMap((side) => find(side) ?? [])
  // Only an unbatched row has no padding to mark.
  const prepared = ofSides((side) => field(`${side}_ids`)).filter(({ shape }) => shape.length === 1)
  const ids = prepared.length > 0 ? prepared : ofSides((side) => field(`input_ids_${side}`))
  const masks = ofSides((side) => field(`attention_mask_${side}`))
  if (ids.length < 2) return undefined
  const width = Math.max(...ids.map(({ shape }) => shape.at(-1)!))
  const stack = (sides: Field[], valueAt = (row: ArrayLike<number>, i: number): number => row[i]!): Field => {
    const rows = sides.flatMap((side) =>
      side.rows.map((row) => Array.from({ length: width }, (_, i) => (i < row.length ? valueAt(row, i) : 0))),
    )
    return { ...sides[0]!, name: sides.map(({ name }) => name).join(' + '), rows, shape: [rows.length, width] }
  }
  return { ids: stack(ids), attentionMask: masks.length === 2 ? stack(masks) : stack(ids, () => 1), isStacked: true }
}

/** A field for the prompt and one for each of `names`: all rows of the first name and then of the next, each after its prompt. */
function afterPrompt(field: Batch['field'], names: string[]): Joined | undefined {
  const parts = ['prompt', ...names].flatMap((name) => {
    const [ids, mask] = [field(`${name}_input_ids`, `${name}_ids`), field(`${name}_attention_mask`)]
    // Only an unbatched row has no padding to mark.
    return ids && (mask ? shapedAlike(mask, ids) : ids.shape.length === 1) ? [{ ids, mask }] : []
  })
  const [prompt, ...sides] = parts
  // Beside labels of their own, the sides hold the prompt already.
  if (!prompt || sides.length < names.length || field(`${names[0]}_labels`)) return undefined
  if (sides.some(({ ids }) => ids.rows.length !== prompt.ids.rows.length)) return undefined

  type Part = typeof prompt
  const widthOf = ({ ids }: Part): number => ids.shape.at(-1)!
  const width = Math.max(...sides.map(widthOf))
  const attended = ({ ids, mask }: Part, row: number): number[] =>
    mask ? Array.from(mask.rows[row]!) : Array.from(ids.rows[row]!, () => 1)
  const tokens = ({ ids }: Part, row: number): number[] => Array.from(ids.rows[row]!)
  const join = (name: string, dtype: string, before: typeof tokens, after = before): Field => {
    const rows = sides.flatMap((side) => {
      const filler = Array.from({ length: width - widthOf(side) }, () => 0)
      return side.ids.rows.map((_, row) => before(prompt, row).concat(after(side, row), filler))
    })
    return { name, dtype, rows, shape: [rows.length, widthOf(prompt) + width] }
  }
  const { dtype } = (sides.find(({ ids }) => ids.dtype !== 'int64') ?? prompt).ids
  return {
    ids: join(parts.map(({ ids }) => ids.name).join(' + '), dtype, tokens),
    isStacked: names.length === 2,
    attentionMask: join('attention_mask', 'int64', attended),
    lossMasks: [join('completion_mask', 'int64', (part, row) => tokens(part, row).fill(0), attended)],
  }
}

/** Whether a batch holds all chosen rows and then all rejected: it has no labels, and its halves share a prompt. */
export function holdsPairs({ ids, labels, lossMasks, isStacked, raw }: Batch): boolean {
  if (isStacked) return true
  const mask = lossMasks.find(({ name }) => /^completion/i.test(name))
  const half = ids.rows.length / 2
  if (labels || labelsOfRows(raw) || !mask || !Number.isInteger(half) || !shapedAlike(mask, ids)) return false
  return ids.rows.slice(0, half).some((chosen, row) => {
    const length = Array.from(mask.rows[row]!).indexOf(1)
    return length > 0 && Array.from(ids.rows[half + row]!).every((id, i) => i >= length || id === chosen[i])
  })
}

/** Whether each chosen row has its rejected row next to it, and not in the other half: neighbours share more of their start. */
export function sidesAlternate(rows: { ids: ArrayLike<number> }[]): boolean {
  const shared = (a: number, b: number): number => firstMismatch(rows[a]!.ids, rows[b]!.ids) ?? Infinity
  const half = rows.length / 2
  return rows.slice(0, half).every((_, i) => shared(2 * i, 2 * i + 1) > shared(i, half + i))
}
