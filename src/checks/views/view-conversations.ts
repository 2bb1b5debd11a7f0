import { traitsOf } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import type { Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import type { Summary } from '../../core/report.js'
import type { ConversationsView } from '../../core/views.js'
import { originOf } from '../../data/conversations/origin.js'
import type { Conversation } from '../../data/messages.js'
import { asPair } from '../../data/pairs.js'
import { isAnyExample } from '../../formats/example.js'
import type { Call, Flagged, Viewer } from '../check.js'
import { readTokenPairs } from '../pairs/layouts.js'
import type { ViewOptions } from './batch.js'
import { clueOf, Quota, rowKey, type Clue } from './clues.js'
import {
  conversationRow,
  ConversationSample,
  kindOfRounds,
  pairRow,
  roundsOf,
  type ConversationRow,
} from './conversations.js'
import { Reported } from './reported.js'
import { pairRows } from './token-rows.js'
import { viewTokens } from './view-tokens.js'

interface Kept {
  row: ConversationRow
  clues: Clue[]
  /** It was put together from a chain of rows, or is a branch of a tree, and so has only the faults that it was flagged for. */
  flaggedAt?: Location[]
}

/** Shows the first faulty conversations, and the usual sample. */
export function viewConversations({ views }: RunContext): Viewer {
  const [sample, quota] = [new ConversationSample('conversation'), new Quota()]
  const kept: Kept[] = []
  return {
    see(entry: Entry<Conversation> | undefined, flags) {
      if (!entry) return
      const isAdmitted = admitsAny(quota, flags)
      const row = sample.addConversation(entry) ?? (isAdmitted && conversationRow(entry))
      if (!row) return
      const isBranch = entry.value.messages.some((message) => originOf(message))
      kept.push({ row, clues: flags.map(clueOf), ...(isBranch && { flaggedAt: flags.map(({ place }) => place) }) })
    },
    kindOf: ({ value }: Entry<Conversation>) => kindOfRounds(roundsOf(value.messages)),
    recount: sample.recount,
    finish: (summary) => void views!.push(markedView(sample, kept, summary)),
  }
}

/** The same for pairs, which may be text or tokens. */
export async function viewPairs(call: Call<ViewOptions>, feed: Feed<unknown>): Promise<Viewer> {
  const padId = call.options.padId ?? traitsOf(feed).padId
  const tokens = await viewTokens(call, feed, (entry) =>
    isAnyExample(entry.value) ? undefined : (pairRows(entry, padId) ?? []),
  )
  const [sample, quota] = [new ConversationSample('pair'), new Quota()]
  const kept: Kept[] = []
  let isText: boolean | undefined
  return {
    see(entry, flags) {
      if (!entry) return
      isText ??= !isAnyExample(entry.value) && !readTokenPairs(entry, padId)
      if (!isText) return tokens.see(entry, flags)
      if (isAnyExample(entry.value) || readTokenPairs(entry, padId)) return
      const [pair, isAdmitted] = [asPair(entry), admitsAny(quota, flags)]
      const row = sample.addPair(pair) ?? (isAdmitted && pairRow(pair))
      if (row) kept.push({ row, clues: [] })
    },
    kindOf: (entry) => (isAnyExample(entry.value) ? 0 : kindOfRounds(pairRow(asPair(entry)).rounds)),
    recount: sample.recount,
    finish(summary) {
      if (!isText) return tokens.finish(summary)
      call.context.views!.push(markedView(sample, kept, summary))
    },
  }
}

function admitsAny(quota: Quota, flags: Flagged[]): boolean {
  return flags.filter((flag) => quota.admits(flag)).length > 0
}

function markedView(sample: ConversationSample, kept: Kept[], { findings }: Summary): ConversationsView {
  const reported = new Reported(
    findings,
    kept.flatMap(({ row, flaggedAt }) => flaggedAt ?? row.location),
  )
  for (const { row, clues, flaggedAt } of kept) {
    const distinct = new Map((flaggedAt ?? [row.location]).map((location) => [rowKey(location), location]))
    const faults = [...distinct.values()]
      .flatMap((location) => reported.faultsIn(location, clues, row.turns.length))
      .filter(({ code }) => !flaggedAt || clues.some((clue) => clue.code === code))
    if (faults.length > 0) row.faults = faults
  }
  return sample.view(kept.flatMap(({ row }) => (row.faults ? row : [])))
}
