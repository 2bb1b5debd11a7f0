import { traitsOf } from '../../batches/batches.js'
import { letTimersRun, type RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { asRowLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { isRecord } from '../../core/values.js'
import type { BatchView, ConversationsView, PredictionsView } from '../../core/views.js'
import { readMessages } from '../../data/conversations/messages.js'
import { asPair } from '../../data/pairs.js'
import { asPrediction, holdsPredictions } from '../../data/predictions.js'
import { isAnyExample } from '../../formats/example.js'
import { fold, namesOf } from '../../io/arrays/field-names.js'
import { rankOf } from '../../io/arrays/tensor.js'
import { asRow } from '../../io/columns.js'
import { batchView, type TokenDisplay } from './batch.js'
import { ConversationSample } from './conversations.js'
import { PredictionSample } from './predictions.js'
import { tokenRows, type TokenRow } from './token-rows.js'

type Previewed = BatchView | ConversationsView | PredictionsView

interface Collector {
  /** What progress counts. */
  unit: string
  add(entry: Entry<unknown>): 'full' | void
  view(): Previewed | Promise<Previewed>
}

const MOST_ROWS = 2000
/** As many as 2,000 rows of 2,048 have, with a last label each. */
const MOST_TOKENS = MOST_ROWS * 2049

/** The view that suits the first item. */
export async function previewOf(feed: Feed<unknown>, display: TokenDisplay, context: RunContext): Promise<Previewed> {
  let collector: Collector | undefined
  read: for await (const chunk of readForCheck(feed, 'row', context)) {
    for (const entry of chunk) {
      collector ??= collectorFor(entry, feed, display, context)
      context.progress.unit = collector.unit
      if (collector.add(entry) === 'full') break read
    }
    await letTimersRun(context.signal)
  }
  return collector!.view()
}

function collectorFor(
  { value, location }: Entry<unknown>,
  feed: Feed<unknown>,
  display: TokenDisplay,
  context: RunContext,
): Collector {
  if (holdsPredictions(feed)) return ofPredictions()
  if (typeof value !== 'string') {
    if (isAnyExample(value)) return ofTokens('example', feed, display, context)
    const idNames = [...namesOf('ids', traitsOf(feed).fields), 'chosen_ids', 'chosen_input_ids'].map(fold)
    const isBatch =
      !isRecord(value) ||
      rankOf(value) > 0 ||
      Symbol.iterator in value ||
      Object.entries(value).some(([key, cell]) => idNames.includes(fold(key)) && rankOf(cell) > 0)
    if (isBatch) return ofTokens('batch', feed, display, context)
    if ('chosen' in value && 'rejected' in value) return ofConversations('pair')
    if ('prediction' in value) return ofPredictions()
    if (Array.isArray(value.messages)) return ofConversations('conversation')
  }
  throw new InputError('This is no conversation, pair, example, batch or prediction, so there is no view for it.', {
    location: asRowLocation(location),
    fix: 'Read the rows with conversations(), preferencePairs(), predictions() or batches(source, { fields }). For a corpus, preview pack(corpus, …).',
  })
}

function asTextRow(entry: Entry<unknown>): ReturnType<typeof asRow> {
  return asRow({ ...entry, location: asRowLocation(entry.location) })
}

function ofPredictions(): Collector {
  const sample = new PredictionSample()
  return { unit: 'row', add: (entry) => sample.add(asPrediction(asTextRow(entry))), view: () => sample.view() }
}

function ofConversations(unit: 'conversation' | 'pair'): Collector {
  const sample = new ConversationSample(unit)
  function add(entry: Entry<unknown>): void {
    const row = asTextRow(entry)
    if (unit === 'pair') sample.addPair(asPair(row))
    else sample.addConversation({ ...row, value: { messages: readMessages(row.value, 'messages', row.location) } })
  }
  return { unit, add, view: () => sample.view() }
}

function ofTokens(
  unit: 'example' | 'batch',
  feed: Feed<unknown>,
  display: TokenDisplay,
  context: RunContext,
): Collector {
  const rows: TokenRow[] = []
  let [total, tokens] = [0, 0]
  let note: string | undefined
  return {
    unit,
    add(entry) {
      const read = tokenRows(entry, traitsOf(feed), display)
      total += read.length
      for (const row of read) {
        tokens += row.tokens.length
        if (tokens > MOST_TOKENS && rows.length > 0) {
          note = `Reading stopped after the first ${plural(rows.length, 'row')}: a view holds up to ${figure(MOST_TOKENS)} tokens.`
        } else if (rows.push(row) === MOST_ROWS) note = `Reading stopped after the first ${figure(MOST_ROWS)} rows.`
        if (note) return 'full'
      }
    },
    view() {
      if (tokens === 0) {
        throw new InputError(`There is nothing to show: ${feed.description} gave no token.`, {
          fix: context.faults.findings()[0]?.fix,
        })
      }
      const title = unit === 'batch' ? 'Batches' : 'Examples'
      return batchView(rows, { title, note, total }, display.tokenizer, context.signal)
    },
  }
}
