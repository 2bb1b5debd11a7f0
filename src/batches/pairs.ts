import { shapedAlike } from '../io/arrays/tensor.js'
import type { Batch, Field } from './batch.js'

type Stacked = Pick<Batch, 'ids' | 'attentionMask' | 'lossMasks'>

/**
 * Pairs with a field each for prompt, chosen and rejected, joined as their trainer joins them: all chosen rows and then
 * all rejected, each after its prompt. Undefined for any other batch.
 */
export function stackPairs(field: Batch['field']): Stacked | undefined {
  const parts = ['prompt', 'chosen', 'rejected'].flatMap((name) => {
    const [ids, mask] = [field(`${name}_input_ids`, `${name}_ids`), field(`${name}_attention_mask`)]
    // Only an unbatched row has no padding to mark.
    return ids && (mask ? shapedAlike(mask, ids) : ids.shape.length === 1) ? [{ ids, mask }] : []
  })
  const [prompt, ...sides] = parts
  // Beside labels of their own, the sides hold the prompt already.
  if (!prompt || sides.length < 2 || field('chosen_labels')) return undefined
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
    attentionMask: join('attention_mask', 'int64', attended),
    lossMasks: [join('completion_mask', 'int64', (part, row) => tokens(part, row).fill(0), attended)],
  }
}

/** Whether a batch holds all chosen rows and then all rejected: it has no labels, and its halves share a prompt. */
export function holdsPairs({ ids, labels, lossMasks }: Batch): boolean {
  const mask = lossMasks.find(({ name }) => /^completion/i.test(name))
  const half = ids.rows.length / 2
  if (labels || !mask || !Number.isInteger(half) || !shapedAlike(mask, ids)) return false
  return ids.rows.slice(0, half).some((chosen, row) => {
    const length = Array.from(mask.rows[row]!).indexOf(1)
    return length > 0 && Array.from(ids.rows[half + row]!).every((id, i) => i >= length || id === chosen[i])
  })
}
