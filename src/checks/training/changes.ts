// The changes that are made to a batch, each with the outputs that it must leave alone.
import { paddingMask, type Batch } from '../../batches/batch.js'
import type { Calls, Sent } from '../../benchmarks/pytorch/protocol.js'
import { sendRows } from '../../benchmarks/pytorch/send-batch.js'
import type { Request } from '../../core/calls.js'
import { figure } from '../../core/numbers.js'
import { shapedAlike } from '../../io/arrays/tensor.js'
import type { Layout } from './layout.js'

export interface Change {
  request: Request<'compare', Calls>
  /** For each row. */
  watched: number[][]
  /** Of those, the ones that have nothing before them to attend to. */
  firsts?: number[][]
  /** What was done, in words, for a row whose output moved at a position. */
  what(row: number, position: number): string
}

/**
 * Gives all the chosen positions one token, whose effects add up where those of many would cancel. It is a rare one of the
 * batch's own, so the vocabulary has it and it is no marker. Labels change with their tokens, in case the model is fed those.
 */
function replace(layout: Layout, half: Batch, chosen: number[][]): Record<string, Sent> {
  const [first, second = first === 1 ? 2 : 1] = rareIds(layout)
  const { ids, labels } = half
  const tokens = ids.rows.map((row) => Array.from(row))
  const targets = labels && labels !== ids ? labels.rows.map((row) => Array.from(row)) : undefined
  chosen.forEach((positions, row) => {
    for (const i of positions) {
      const before = tokens[row]![i]!
      if (layout.known.placeholders.includes(before)) continue
      tokens[row]![i] = before === first ? second : (first ?? second)
      if (targets?.[row]?.[i - layout.offset] === before) targets[row][i - layout.offset] = tokens[row]![i]!
    }
  })
  const isMatrix = targets && labels!.shape.length === ids.shape.length
  return { [ids.name]: sendRows(tokens), ...(isMatrix && { [labels!.name]: sendRows(targets) }) }
}

function rareIds({ batch, rows, known }: Layout): number[] {
  const counts = new Map<number, number>()
  rows.forEach(({ real }, row) => {
    for (const id of real.map((i) => batch.ids.rows[row]![i]!)) counts.set(id, (counts.get(id) ?? 0) + 1)
  })
  for (const id of [known.padId, known.eosId, known.bosId, ...known.placeholders]) counts.delete(id!)
  return [...counts.keys()].sort((a, b) => counts.get(a)! - counts.get(b)!)
}

/** A model may find documents by the tokens at their ends, so those stay. */
function inner({ batch, known }: Layout, row: number, document: number[]): number[] {
  return document.slice(1, -1).filter((i) => ![known.eosId, known.padId].includes(batch.ids.rows[row]![i]))
}

function span(positions: number[]): string {
  return positions.length === 1 ? figure(positions[0]!) : `${figure(positions[0]!)} to ${figure(positions.at(-1)!)}`
}

/** One that must move outputs, or else nothing can be seen: those of the tokens themselves, and of the ones after them. */
export function control(layout: Layout): Change & { later: number[][] } {
  const { batch, rows, outputRows } = layout
  const longest = rows.map(({ documents }) => documents.reduce((a, b) => (b.length > a.length ? b : a), []))
  const chosen = longest.map((document) => document.slice(0, Math.ceil(document.length / 2)))
  return {
    request: { fields: replace(layout, batch, chosen) },
    watched: outputRows,
    later: batch.decoder ? outputRows : longest.map((document, row) => document.slice(chosen[row]!.length)),
    what: () => '',
  }
}

/** Every second row, and then the others. */
export function otherRows(layout: Layout): Change[] {
  const { batch, rows, outputRows } = layout
  return (rows.length > 1 ? [0, 1] : []).map((parity) => {
    const chosen = rows.map(({ documents }, row) =>
      row % 2 === parity ? documents.flatMap((document) => inner(layout, row, document)) : [],
    )
    return {
      request: { fields: replace(layout, batch, chosen) },
      watched: outputRows.map((real, row) => (row % 2 === parity ? [] : real)),
      what: () => 'a change in other rows',
    }
  })
}

/** Every second document of each row, and then the others. Each is watched once, while the one before it is changed. */
export function earlierDocuments(layout: Layout): Change[] {
  const { batch, rows } = layout
  const parities = [0, 1].filter((parity) => !batch.decoder && rows.some((row) => row.documents.length > parity + 1))
  return parities.map((parity) => {
    const chosen = rows.map(({ documents }, row) =>
      documents.slice(0, -1).flatMap((document, n) => (n % 2 === parity ? inner(layout, row, document) : [])),
    )
    return {
      request: { fields: replace(layout, batch, chosen) },
      watched: rows.map(({ documents }) => documents.filter((_, n) => n > parity && n % 2 !== parity).flat()),
      firsts: rows.map(({ documents }) => documents.map(([first]) => first!)),
      what(row, position) {
        const { documents } = rows[row]!
        const before = documents[documents.findIndex((document) => document.includes(position)) - 1]!
        return `a change in the document at ${span(before)}`
      },
    }
  })
}

/** The first few show a mask that is off by one, where little else is attended to. Odd ones fall inside any block. */
const CUTS: ((length: number) => number)[] = [
  () => 1,
  (length) => Math.min(5, length - 1),
  (length) => Math.min(Math.floor(length / 2) | 1, length - 1),
  (length) => Math.max(1, length - 3),
]

/** All tokens from a cut on. */
export function laterTokens(layout: Layout): Change[] {
  const { output, outputRows } = layout
  // Where the model makes its inputs from the labels, a position has not seen its own label either.
  const lag = output.shiftsItself ? 1 : 0
  const cuts = CUTS.map((cutOf) => outputRows.map(({ length }) => (length > 1 ? cutOf(length) : length)))
  return [...new Map(cuts.map((each) => [each.join(), each])).values()].map((at) => {
    const chosen = outputRows.map((real, row) => real.slice(at[row]))
    return {
      request: { fields: replace(layout, output, chosen) },
      watched: outputRows.map((real, row) => (chosen[row]!.length > 0 ? real.slice(0, at[row]! + lag) : [])),
      what: (row) => `a change at ${span(chosen[row]!)}`,
    }
  })
}

export function otherPadding(layout: Layout): Change[] {
  const { batch, rows, outputRows } = layout
  if (rows.every(({ padding }) => padding.length === 0)) return []
  const chosen = rows.map(({ padding }) => padding)
  const { name } = batch.ids
  return [
    {
      request: { fields: { [name]: replace(layout, batch, chosen)[name]! }, embeds_only: true },
      watched: outputRows.map((real, row) => (chosen[row]!.length > 0 ? real : [])),
      what: () => 'a change in the padding',
      firsts: outputRows.map((real) => real.slice(0, 1)),
    },
  ]
}

/** Padding that a mask marks goes from the left to the right. Only the first token is watched: it attends to itself alone, so rounding stays small. */
export function movedPadding({ batch, rows }: Layout): Change | undefined {
  const mask = paddingMask(batch)
  const rolls = rows.map(({ real }, row) => (mask?.rows[row]![0] === 0 ? (real[0] ?? 0) : 0))
  if (batch.decoder || !(batch.ids.name in batch.raw) || rolls.every((by) => by === 0)) return undefined
  const fields = [batch.ids, batch.labels, mask, batch.positions, batch.field('token_type_ids'), ...batch.lossMasks]
  const rolled = fields.flatMap((field) => {
    if (!field || !shapedAlike(field, batch.ids)) return []
    const values = field.rows.map((row, i) => Array.from(row, (_, at) => row[(at + rolls[i]!) % row.length]!))
    return [[field.name, sendRows(values, field.dtype)] as const]
  })
  return {
    request: { fields: Object.fromEntries(rolled), rolls },
    watched: rolls.map((by) => (by > 0 ? [by] : [])),
    what: () => 'moving the padding to the right',
  }
}
