import type { RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { needWhole } from '../../core/part.js'
import { quote } from '../../core/quote.js'
import { asRow, hasColumn, missingColumn, type Row } from '../../io/columns.js'
import { dropRow } from '../groups.js'
import type { Conversation } from '../messages.js'
import { Misfits } from '../misfits.js'
import { textCell, without } from './cells.js'
import { Chains, idOf } from './chains.js'
import { NO_ANSWER } from './faults.js'
import { readListed, readResponses } from './listed.js'
import { readRound, type RowMessages } from './rounds.js'
import { IDS, PARENTS, pickColumn, shapeOf, withNamedPaths, type ConversationColumns } from './shapes.js'
import { systemColumns, withSystem } from './system.js'
import { oasstMessage, readTree } from './trees.js'

/** Options whose column a single row may lack. */
const SPARSE = ['system', 'answer', 'id', 'parentId'] as const

const CONVERTED =
  "Rows were converted to OpenAI's chat form. A trainer that hands them to a chat template must convert them too."

export async function* readConversations(
  feed: Feed<unknown>,
  named: ConversationColumns,
  context: RunContext,
): Chunks<Conversation> {
  const reader = new RowReader(named, context)
  const unseen = new Set(SPARSE.filter((option) => named[option] !== undefined))
  const misfits = new Misfits(context)
  let first: Entry<Row> | undefined
  const read = (item: Entry<unknown>): Entry<Conversation>[] | undefined => {
    const entry = asRow(item)
    first ??= entry
    for (const option of unseen) if (hasColumn(entry.value, named[option]!)) unseen.delete(option)
    return reader.read({ ...entry, value: withNamedPaths(entry.value, named) })
  }
  try {
    for await (const chunk of feed.read({ ...context, columns: undefined })) {
      let out: Entry<Conversation>[] = []
      // What came before a skipped or a broken row is delivered first, so that a row past a `take` is not reported.
      for (const item of chunk) {
        let made: Entry<Conversation>[] | undefined | null
        try {
          made = misfits.read(item, () => read(item))
        } catch (error) {
          if (out.length > 0) yield out
          throw error
        }
        if (made !== undefined) {
          for (const each of made ?? []) out.push(each)
          continue
        }
        if (out.length > 0) yield out
        out = []
        dropRow(context, NO_ANSWER, item)
      }
      if (out.length > 0) yield out
    }
  } finally {
    if (reader.hasConverted) context.notes.add(CONVERTED)
    misfits.end()
    for (const option of unseen) context.notes.add(`No row that was read has the column ${quote(named[option]!)}.`)
  }
  const [lacking] = unseen
  if (first && lacking) {
    needWhole(context, `some parts lack the column of the option ${lacking}`)
    const fix = `No other row has it either. Check the option ${lacking}.`
    throw missingColumn(first.value, named[lacking]!, first.location, fix, lacking)
  }
  yield* reader.chains.read(named.chains === 'every-round', context)
}

class RowReader {
  readonly chains = new Chains()
  hasConverted = false
  /** Undefined at the start of a part, which cannot know. */
  private afterRound: boolean | undefined
  /** The last row that had an id, and was given out as a whole conversation. */
  private unlinked: Location | undefined

  constructor(
    private readonly named: ConversationColumns,
    private readonly context: RunContext,
  ) {
    if (!context.part) this.afterRound = false
  }

  /** The conversations that this row completes. Undefined if it has no answer. */
  read(entry: Entry<Row>): Entry<Conversation>[] | undefined {
    const { named } = this
    const { value: row, location } = entry
    const shape = shapeOf(row, named, location, this.afterRound ?? true)
    if (this.afterRound === undefined && shape.kind === 'round' && (shape.answer ?? named.answer) === undefined)
      needWhole(this.context, 'a part starts with a row that has no answer')
    this.afterRound = shape.kind === 'round'
    if (shape.kind === 'tree') return readTree(entry, named.chains === 'every-round')
    const place = { location, row: entry.row ?? row }
    const whole = ({ system, messages, columns, isConverted }: RowMessages): Entry<Conversation>[] => {
      if (isConverted) this.hasConverted = true
      return [{ value: { ...columns, messages: withSystem(system, messages) }, ...place }]
    }
    const system = pickColumn(row, named.system, systemColumns(shape.kind === 'responses'))
    if (shape.kind === 'messages') return whole(readListed(row, shape.messages, system, location))
    if (shape.kind === 'responses') return whole(readResponses(row, system, location))

    const piece =
      shape.kind === 'round'
        ? readRound(row, shape, system, location)
        : {
            system: textCell(row, system, location),
            messages: [oasstMessage(row[shape.role], row[shape.text])],
            columns: without(row, [shape.role, shape.text, system]),
          }
    if (!piece) return undefined
    const [id, parent] = [pickColumn(row, named.id, IDS), pickColumn(row, named.parentId, PARENTS)]
    const parentId = parent === undefined ? undefined : row[parent]
    if (shape.kind === 'round' && (parent ?? named.parentId) === undefined && !this.chains.started) {
      if (id !== undefined) this.unlinked = location
      return whole(piece)
    }
    needWhole(this.context, 'its rows are chained')
    if (idOf(parentId) !== undefined) this.checkLinkable(entry, id, parent!)
    this.chains.add(piece, place, id === undefined ? undefined : row[id], parentId)
    return []
  }

  private checkLinkable({ value, location }: Entry<Row>, id: string | undefined, parent: string): void {
    if (id === undefined && this.named.id === undefined)
      throw missingColumn(value, 'id', location, 'It has a parent, so name the column of ids with the option id.')
    if (this.unlinked && this.unlinked.file === location.file) {
      throw new InputError(
        'This row names a parent, but the first rows lack that column and were not read as chains.',
        {
          location,
          fix: `Say that the rows are chained: conversations(source, { parentId: '${parent}' }).`,
        },
      )
    }
  }
}
