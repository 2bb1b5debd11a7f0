// A small trainer, which makes the bare batches that the checks must find their own way in.

const IGNORE = -100
const encoded = new WeakMap()

/** The ids of a chat, its right mask, and the tokens `[start, end)` of each text, with the `stop` after an answer. */
export async function encodeChat(model, row) {
  if (!encoded.has(model)) encoded.set(model, new WeakMap())
  const known = encoded.get(model)
  if (!known.has(row)) known.set(row, await locateTurns(model, row))
  const { ids, mask, turns } = known.get(row)
  return { ids: [...ids], mask: [...mask], turns, answers: turns.filter(({ role }) => role === 'assistant') }
}

async function locateTurns(model, row) {
  const text = model.render(row)
  const { ids, offsets } = await model.encode(text)
  const points = (at) => Array.from(text.slice(0, at)).length
  const startOf = (at) => {
    const point = points(at)
    return offsets.findIndex(([, end]) => end! > point)
  }
  const endOf = (at) => {
    const point = points(at)
    return offsets.findLastIndex(([start, end]) => start! < point && end! > start!) + 1
  }
  // From the end, because a short text such as "Hi" may also stand in the template's own system text.
  let limit = text.length
  const turns = row.messages
    .filter(({ role }) => role !== 'system')
    .toReversed()
    .map(({ role, content, tool_calls }) => {
      const said = tool_calls ? tool_calls[0].function.name : content.trim()
      const at = findBefore(text, said, limit)
      if (at === -1) throw new Error(`${model.template} lost a message.`)
      limit = at
      const stops = model.stops.map((stop) => text.indexOf(stop, at + said.length)).filter((index) => index !== -1)
      const stop = role === 'assistant' && stops.length > 0 ? startOf(Math.min(...stops)) : undefined
      return { role, start: startOf(at), end: endOf(at + said.length), stop }
    })
    .toReversed()
  const mask = ids.map(() => 0)
  for (const { role, start, end, stop } of turns)
    if (role === 'assistant') mask.fill(1, start, stop === undefined ? end : stop + 1)
  return { ids, mask, turns }
}

/** The last place that is not inside a marker or a longer word. */
function findBefore(text, said, limit) {
  for (let at = text.lastIndexOf(said, limit - said.length); at > 0; at = text.lastIndexOf(said, at - 1))
    if (!/[\w|<▁]/.test(text[at - 1]) && !/[\w|▁]/.test(text[at + said.length] ?? '')) return at
  return -1
}

const labelsOf = ({ ids, mask }) => ids.map((id, i) => (mask[i] ? id : IGNORE))

function padded(rows, padId, { left = false, extra = 0 } = {}) {
  const width = Math.max(...rows.map(({ ids }) => ids.length)) + extra
  return rows.map(({ ids, mask, trainPadding }) => {
    const fill = (values, value) => {
      const filling = Array(width - values.length).fill(value)
      return left ? [...filling, ...values] : [...values, ...filling]
    }
    return {
      ids: fill(ids, padId),
      mask: fill(mask, trainPadding ? 1 : 0),
      attention: fill(Array(ids.length).fill(1), 0),
      offset: left ? width - ids.length : 0,
    }
  })
}

const attended = (options) => (rows, padId) => {
  const all = padded(rows, padId, { extra: 3, ...options })
  return {
    batch: {
      input_ids: all.map(({ ids }) => ids),
      attention_mask: all.map(({ attention }) => attention),
      labels: all.map(labelsOf),
    },
    places: all.map(({ offset }, row) => ({ row, offset })),
  }
}

/** Each gives a batch, and the place of each sequence in it. */
export const LAYOUTS = {
  right: attended({}),
  left: attended({ left: true }),
  unattended(rows, padId) {
    const { batch, places } = attended({})(rows, padId)
    return { batch: { input_ids: batch.input_ids, labels: batch.labels }, places }
  },
  shifted(rows, padId) {
    const all = padded(rows, padId, { extra: 3 })
    return {
      batch: {
        tokens: all.map(({ ids }) => ids.slice(0, -1)),
        labels: all.map(({ ids }) => ids.slice(1)),
        loss_mask: all.map(({ mask }) => mask.slice(1)),
      },
      places: all.map((_, row) => ({ row, offset: 0 })),
    }
  },
  packed(rows) {
    let end = 0
    return {
      batch: {
        input_ids: [rows.flatMap(({ ids }) => ids)],
        labels: [rows.flatMap(labelsOf)],
        position_ids: [rows.flatMap(({ ids }) => ids.map((_, i) => i))],
      },
      places: rows.map(({ ids }) => ({ row: 0, offset: (end += ids.length) - ids.length })),
    }
  },
}

const BATCH_SIZE = 4

/** Batches of the sequences, and where a token of one of them went. */
export function collateAs(layout, sequences, padId) {
  const made = Array.from({ length: Math.ceil(sequences.length / BATCH_SIZE) }, (_, i) =>
    LAYOUTS[layout](sequences.slice(i * BATCH_SIZE, (i + 1) * BATCH_SIZE), padId),
  )
  return {
    batches: made.map(({ batch }): Record<string, number[][]> => batch),
    locate(index, position?) {
      const batch = Math.floor(index / BATCH_SIZE)
      const { row, offset } = made[batch].places[index % BATCH_SIZE]
      return { batch, row, ...(position !== undefined && { position: offset + position }) }
    },
  }
}
