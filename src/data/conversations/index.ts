import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { createHandle, type Handle } from '../../core/handle.js'
import { checkOptions, either, is, oneOf, rule } from '../../core/options.js'
import { withRecipe } from '../../core/recipe.js'
import { recognisedBy } from '../../io/kinds.js'
import { openSource, type Source } from '../../io/source.js'
import { DATASET_RULES, type DatasetOptions } from '../dataset.js'
import type { Conversation } from '../messages.js'
import { readConversations } from './read.js'
import { shapeOf, withNamedPaths, type ConversationColumns } from './shapes.js'

export interface ConversationsOptions extends DatasetOptions, ConversationColumns {}

declare module '../../core/feed.js' {
  interface Traits {
    holdsConversations?: boolean
  }
}

const COLUMNS = rule(
  'a list of at least one string',
  (value) => is.strings.accepts(value) && (value as string[]).length > 0,
)

/** Conversations in OpenAI's form, from rows of any shape that we know, or from the columns that are named. */
export function conversations(source: Source<object>, options: ConversationsOptions = {}): Handle<Conversation> {
  checkOptions('conversations', options, {
    messages: is.string,
    system: is.string,
    prompt: either(is.string, COLUMNS),
    answer: is.string,
    id: is.string,
    parentId: is.string,
    chains: oneOf('complete', 'every-round'),
    ...DATASET_RULES,
  })
  const clash = (['prompt', 'answer', 'id', 'parentId'] as const).find((name) => options[name] !== undefined)
  if (options.messages !== undefined && clash) {
    throw new UsageError(`conversations: messages names a whole conversation, so it cannot be used with ${clash}.`)
  }
  const recognises = recognisedBy((row) => shapeOf(withNamedPaths(row, options), options, {}, true))
  const feed = openSource('conversations', source, { ...options, recognises })
  return createHandle(
    withRecipe({ step: 'conversations', args: [feed.origin, options] }, conversationsOf(feed, options)),
  )
}

/** Rows as conversations. Those that are conversations already stay as they are. */
export function conversationsOf(feed: Feed<unknown>, columns: ConversationColumns = {}): Feed<Conversation> {
  const traits = { ...feed.traits, holdsConversations: true }
  const read: Feed<Conversation>['read'] = (context) => readConversations(feed, columns, context)
  return withRecipe({ step: 'conversationsOf', args: [feed, columns] }, { ...feed, traits, read })
}
