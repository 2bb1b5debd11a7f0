import type { Entry } from '../../core/entry.js'
import type { Feed } from '../../core/feed.js'
import { preferenceReader } from '../../data/pairs.js'
import { isLabelled } from '../../data/preferences.js'
import { turnsOf, type LabelledAnswer } from '../../data/unpaired.js'
import { isAnyExample } from '../../formats/example.js'
import type { Call, Viewer } from '../check.js'
import type { ViewOptions } from '../views/batch.js'
import { viewConversations, viewPairs } from '../views/view-conversations.js'
import { viewTokens } from '../views/view-tokens.js'
import { readTokenAnswers, readTokenPairs } from './layouts.js'

/** The viewer that suits the first item. */
export async function viewPreferences(call: Call<ViewOptions>, feed: Feed<unknown>): Promise<Viewer> {
  const [pairs, tokens, answers] = [await viewPairs(call, feed), await viewTokens(call, feed), viewAnswers(call)]
  function suiting(entry: Entry<unknown>): Viewer {
    if (isAnyExample(entry.value)) return pairs
    if (readTokenAnswers(entry)) return tokens
    return readTokenPairs(entry) || !isLabelled(preferenceReader()(entry).value) ? pairs : answers
  }
  let viewer: Viewer | undefined
  return {
    see: (entry, flags) => (viewer ??= entry && suiting(entry))?.see(entry, flags),
    kindOf: (entry) => (viewer ??= suiting(entry)).kindOf?.(entry) ?? 0,
    recount: (kinds) => viewer?.recount?.(kinds),
    finish: (summary) => (viewer ?? pairs).finish(summary),
  }
}

/** As conversations, whose answer has its label for a role. */
function viewAnswers({ context }: Call<ViewOptions>): Viewer {
  const [viewer, read] = [viewConversations(context), preferenceReader()]
  function asConversation(entry: Entry<unknown>): Entry<unknown> {
    const answer = read(entry).value as LabelledAnswer
    const [prompt, own] = turnsOf(answer)
    const role = answer.label === true ? 'desirable' : answer.label === false ? 'undesirable' : 'assistant'
    const judged = own.map((message) => (message.role === 'assistant' ? { ...message, role } : message))
    return { ...entry, value: { messages: [...prompt, ...judged] } }
  }
  return {
    ...viewer,
    see: (entry, flags) => viewer.see(entry && asConversation(entry), flags),
    kindOf: (entry) => viewer.kindOf!(asConversation(entry)),
  }
}
