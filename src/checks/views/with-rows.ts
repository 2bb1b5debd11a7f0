import { traitsOf } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import type { Entry, Feed } from '../../core/feed.js'
import type { CheckReport } from '../../core/report.js'
import type { Fault } from '../../core/views.js'
import { originOf } from '../../prompts/conversations/origin.js'
import { isAnyExample } from '../../prompts/example.js'
import { asPair } from '../../prompts/pairs.js'
import type { Conversation } from '../../prompts/rows.js'
import { readTokenPairs } from '../pairs/layouts.js'
import { batchView, readingOf, type Given } from './batch.js'
import { conversationRow, ConversationSample, pairRow, type ConversationRow } from './conversations.js'
import { pairRows, tokenRows, type TokenRow } from './token-rows.js'
import { casesAt, witness } from './witness.js'

type Check<T> = (feed: Feed<T>) => Promise<CheckReport>

const SOUND_ROWS = 4
/** Far more items than the findings of one check have cases. */
const MOST_CITED = 100

function wantsText({ views, redact }: RunContext): boolean {
  return views !== undefined && !redact
}

/** Runs a check of batches or examples, and shows the rows behind its cases and the first few others. */
export async function withTokenRows(
  { name, options, context }: { name: string; options: Given; context: RunContext },
  feed: Feed<unknown>,
  check: Check<unknown>,
  rowsOf?: (entry: Entry<unknown>) => TokenRow[] | undefined,
): Promise<CheckReport> {
  if (!wantsText(context)) return check(feed)
  const reading = await readingOf(name, feed, options)
  const kept: { rows: TokenRow[]; uncited: boolean }[] = []
  let [items, sound, unreadable] = [0, 0, false]
  const report = await check(
    witness(feed, (entry, { cited, uncited }) => {
      const isWanted = cited ? kept.length < MOST_CITED : sound < SOUND_ROWS && (!uncited || items === 0)
      items++
      if (!isWanted) return
      try {
        const rows = rowsOf?.(entry) ?? tokenRows(entry, traitsOf(feed), reading)
        kept.push({ rows: cited ? rows : rows.slice(0, SOUND_ROWS), uncited })
        if (!cited && !uncited) sound += rows.length
      } catch {
        // Fields that this check does not need may be misshapen, and a view must not change a verdict.
        unreadable = true
      }
    }),
  )

  const [faulty, others]: [TokenRow[], TokenRow[]] = [[], []]
  for (const { rows, uncited } of kept) {
    for (const row of rows) {
      const cases = casesAt(report, row.location)
      const faults = cases
        .filter(
          ({ note }) =>
            !row.side || (/^(?:the|in) (chosen|rejected)(?: side|$)/.exec(note ?? '')?.[1] ?? row.side) === row.side,
        )
        .map(({ code, location }) => faultAt(code, location.position, row.tokens.length))
      if (cases.length > 0) faulty.push(faults.length > 0 ? { ...row, faults } : row)
      else if (others.length < SOUND_ROWS && (!uncited || report.findings.length === 0)) others.push(row)
    }
  }
  if (unreadable)
    context.notes.add('Some rows are not shown, because their fields do not fit together. See toHaveBatchShape.')
  const rows = [...faulty, ...others]
  if (rows.length === 0) return report
  const note =
    faulty.length === 0
      ? 'The first rows.'
      : `The rows behind the cases${others.length > 0 ? ', and then the first sound rows' : ''}.`
  const title = faulty.length > 0 ? 'Rows with faults' : 'Rows'
  context.views!.push(
    await batchView(
      rows,
      { title, note, total: Math.max(report.checked, rows.length) },
      reading.tokenizer,
      context.signal,
    ),
  )
  return report
}

function faultAt(code: string, at: number | undefined, length: number): Fault {
  return at === undefined || at >= length ? { code } : { code, at }
}

/** Runs a check of conversations, and shows those behind its cases and the usual sample. */
export async function withConversations(
  context: RunContext,
  feed: Feed<Conversation>,
  check: Check<Conversation>,
): Promise<CheckReport> {
  if (!wantsText(context)) return check(feed)
  const sample = new ConversationSample('conversation')
  const kept: Entry<Conversation>[] = []
  const report = await check(
    witness(feed, (entry, { cited }) => {
      sample.addConversation(entry)
      if (cited && kept.length < MOST_CITED) kept.push(entry)
    }),
  )
  const faulty = kept.flatMap((entry) => {
    const { messages } = entry.value
    const inTurns = messages.flatMap((message, at) => {
      const { location = entry.location, path = `messages[${at}]` } = originOf(message) ?? {}
      const cases = casesAt(report, location).filter(
        ({ note }) => note === `in ${path}` || note?.startsWith(`${path} `),
      )
      return cases.map(({ code }) => ({ code, at }))
    })
    const whole = casesAt(report, entry.location).filter(({ code }) => inTurns.every((fault) => fault.code !== code))
    const faults = [...inTurns, ...whole.map(({ code }) => ({ code }))]
    return faults.length > 0 ? [{ ...conversationRow(entry), faults }] : []
  })
  context.views!.push(sample.view(faulty))
  return report
}

/** Runs a check of pairs, which may be text or tokens. */
export async function withPairs(
  call: Parameters<typeof withTokenRows>[0],
  feed: Feed<unknown>,
  check: Check<unknown>,
): Promise<CheckReport> {
  if (!wantsText(call.context)) return check(feed)
  const padId = call.options.padId ?? traitsOf(feed).padId
  const sample = new ConversationSample('pair')
  const kept: ConversationRow[] = []
  let isText: boolean | undefined
  const watched = witness(feed, (entry, { cited }) => {
    try {
      if (!(isText ??= !isAnyExample(entry.value) && !readTokenPairs(entry, padId))) return
      const pair = asPair(entry)
      sample.addPair(pair)
      if (cited && kept.length < MOST_CITED) kept.push(pairRow(pair))
    } catch {
      // The check itself says what is wrong with a row that is no pair.
    }
  })
  const report = await withTokenRows(call, watched, check, (entry) =>
    isAnyExample(entry.value) ? undefined : (pairRows(entry, padId) ?? []),
  )
  const marked = kept.map((row) => ({ ...row, faults: casesAt(report, row.location).map(({ code }) => ({ code })) }))
  if (isText) call.context.views!.push(sample.view(marked.filter(({ faults }) => faults.length > 0)))
  return report
}
