// Small batches in each layout, from documents that start with id 1 and end with id 2.
const IGNORED = -100

export function documentsOf(lengths, seed = 1) {
  let state = seed * 7919
  const id = () => 3 + ((state = (state * 48_271) % 2_147_483_647) % 497)
  return lengths.map((length) => [1, ...Array.from({ length: length - 2 }, id), 2])
}

/** The first `prompt` tokens of each are not trained. */
export function padded(documents, { side = 'right', prompt = 3 } = {}) {
  const width = Math.max(...documents.map(({ length }) => length))
  const fill = (values, value) => {
    const filler = Array(width - values.length).fill(value)
    return side === 'right' ? [...values, ...filler] : [...filler, ...values]
  }
  return {
    input_ids: documents.map((ids) => fill(ids, 0)),
    attention_mask: documents.map((ids) => fill(Array(ids.length).fill(1), 0)),
    labels: documents.map((ids) => fill([...ids].fill(IGNORED, 0, prompt), IGNORED)),
  }
}

export function packed(...rows) {
  return {
    input_ids: rows.map((documents) => documents.flat()),
    position_ids: rows.map((documents) => documents.flatMap((ids) => [...ids.keys()])),
    labels: rows.map((documents) => documents.flatMap((ids) => ids.with(0, IGNORED))),
  }
}

export const withOnes = (batch) => ({ ...batch, attention_mask: batch.input_ids.map((ids) => ids.map(() => 1)) })
export const shiftedLeft = (labels) => labels.map((row) => [...row.slice(1), IGNORED])
