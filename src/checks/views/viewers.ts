import { traitsOf } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import type { Feed } from '../../core/feed.js'
import { formatLocation, type Location } from '../../core/location.js'
import type { Case, Summary } from '../../core/report.js'
import type { Fault } from '../../core/views.js'
import { originOf } from '../../data/conversations/origin.js'
import type { Conversation } from '../../data/messages.js'
import { asPair } from '../../data/pairs.js'
import { isAnyExample } from '../../formats/example.js'
import type { Call, Viewer } from '../check.js'
import { readTokenPairs } from '../pairs/layouts.js'
import { batchView, readingOf, type ViewOptions } from './batch.js'
import { conversationRow, ConversationSample, pairRow, type ConversationRow } from './conversations.js'
import { pairRows, tokenRows, type TokenRow } from './token-rows.js'

const SOUND_ROWS = 4

/** Shows the rows of batches or examples that are behind the cases, and the first few others. */
export async function viewTokens(
  { name, options, context }: Omit<Call<ViewOptions>, 'subject'>,
  feed: Feed<unknown>,
  rowsOf?: (entry: Entry<unknown>) => TokenRow[] | undefined,
): Promise<Viewer> {
  const display = await readingOf(name, feed, options)
  const kept: { rows: TokenRow[]; uncited: boolean }[] = []
  let [items, sound] = [0, 0]
  return {
    see(entry, { cited, uncited }) {
      const isWanted = cited || (sound < SOUND_ROWS && (!uncited || items === 0))
      items++
      if (!isWanted) return
      try {
        const rows = rowsOf?.(entry) ?? tokenRows(entry, traitsOf(feed), display)
        kept.push({ rows: cited ? rows : rows.slice(0, SOUND_ROWS), uncited })
        if (!cited && !uncited) sound += rows.length
      } catch {
        // Fields that this check does not need may be misshapen, and a view must not change a verdict.
        context.notes.add('Some rows are not shown, because their fields do not fit together. See toHaveBatchShape.')
      }
    },
    async finish(summary) {
      const [faulty, others]: [TokenRow[], TokenRow[]] = [[], []]
      for (const { rows, uncited } of kept) {
        for (const row of rows) {
          const cases = casesAt(summary, row.location)
          const faults = cases
            .filter(({ side }) => !row.side || !side || side === row.side)
            .map(({ code, location }) => faultAt(code, location.position, row.tokens.length))
          if (cases.length > 0) faulty.push(faults.length > 0 ? { ...row, faults } : row)
          else if (others.length < SOUND_ROWS && (!uncited || summary.findings.length === 0)) others.push(row)
        }
      }
      const rows = [...faulty, ...others]
      if (rows.length === 0) return
      const behind = `The rows behind the cases${others.length > 0 ? ', and then the first sound rows' : ''}.`
      const [title, note] = faulty.length > 0 ? ['Rows with faults', behind] : ['Rows', 'The first rows.']
      const total = Math.max(summary.checked, rows.length)
      context.views!.push(await batchView(rows, { title, note, total }, display.tokenizer, context.signal))
    },
  }
}

function faultAt(code: string, at: number | undefined, length: number): Fault {
  return at === undefined || at >= length ? { code } : { code, at }
}

/** Shows the conversations that are behind the cases, and the usual sample. */
export function viewConversations({ views }: RunContext): Viewer {
  const sample = new ConversationSample('conversation')
  const kept: Entry<Conversation>[] = []
  return {
    see(entry: Entry<Conversation>, { cited }) {
      sample.addConversation(entry)
      if (cited) kept.push(entry)
    },
    finish(summary) {
      const faulty = kept.flatMap((entry) => {
        const inTurns = entry.value.messages.flatMap((message, at) =>
          casesAt(summary, originOf(message)?.location ?? entry.location).flatMap(({ code, turn }) =>
            turn === at ? { code, at } : [],
          ),
        )
        const whole = casesAt(summary, entry.location).filter(({ code }) => inTurns.every((own) => own.code !== code))
        const faults = [...inTurns, ...whole.map(({ code }) => ({ code }))]
        return faults.length > 0 ? [{ ...conversationRow(entry), faults }] : []
      })
      views!.push(sample.view(faulty))
    },
  }
}

/** The same for pairs, which may be text or tokens. */
export async function viewPairs(call: Call<ViewOptions>, feed: Feed<unknown>): Promise<Viewer> {
  const padId = call.options.padId ?? traitsOf(feed).padId
  const tokens = await viewTokens(call, feed, (entry) =>
    isAnyExample(entry.value) ? undefined : (pairRows(entry, padId) ?? []),
  )
  const sample = new ConversationSample('pair')
  const kept: ConversationRow[] = []
  let isText: boolean | undefined
  return {
    see(entry, flags) {
      isText ??= !isAnyExample(entry.value) && !readTokenPairs(entry, padId)
      if (!isText) return tokens.see(entry, flags)
      if (isAnyExample(entry.value) || readTokenPairs(entry, padId)) return
      const pair = asPair(entry)
      sample.addPair(pair)
      if (flags.cited) kept.push(pairRow(pair))
    },
    finish(summary) {
      if (!isText) return tokens.finish(summary)
      const marked = kept.map((row) => ({
        ...row,
        faults: casesAt(summary, row.location).map(({ code }) => ({ code })),
      }))
      call.context.views!.push(sample.view(marked.filter(({ faults }) => faults.length > 0)))
    },
  }
}

/** The cases that lie in a row. A packed row has the lines of several documents. */
function casesAt({ findings }: Summary, row: Location): (Case & { code: string })[] {
  const rowOf = ({ file, line, fileRow, batch, row }: Location): string =>
    formatLocation(batch !== undefined && (line ?? fileRow) !== undefined ? { batch, row } : { file, line, batch, row })
  return findings.flatMap(({ code, cases }) =>
    cases.filter(({ location }) => rowOf(location) === rowOf(row)).map((each) => ({ ...each, code })),
  )
}
