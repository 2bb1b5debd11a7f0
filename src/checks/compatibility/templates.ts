import { plural } from '../../core/numbers.js'
import { listSome, quote } from '../../core/quote.js'
import { finding, MAX_CASES, type Evidence, type Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { compileFor } from '../../templates/jinja/index.js'
import { CONVERSATIONS } from '../../templates/probe-conversations.js'
import { firstMessages, rendererOf, type Render } from '../../templates/render.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { ownTemplates } from '../../tokenizers/templates.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { contrast } from '../common/contrast.js'
import type { Pair } from './differences.js'

/** Each conversation whole, as in training, and before its last answer, as at inference. */
const RENDERS = CONVERSATIONS.flatMap(([name, conversation]) => [
  { name, conversation, prompts: false },
  {
    name: `${name}, as a prompt`,
    conversation: firstMessages(conversation, conversation.messages.length - 1),
    prompts: true,
  },
])

export async function compareChatTemplates(pair: Pair, notes: Set<string>): Promise<Found[]> {
  const { current, previous } = pair
  const [now, before] = await Promise.all([templatesInUse(current), templatesInUse(previous)])
  const { folder, gguf } = sourceOf(partsOf(current))
  // An object, or a file that is read alone, may have its template elsewhere.
  if (now.size === 0 && before.size > 0 && !gguf && (!folder || folder.alone)) {
    notes.add(`${current.name} comes without a chat template, so that was not compared.`)
    return []
  }
  // A conversation with tools goes to tool_use, which may be new.
  if (now.has('tool_use') && before.has('default') && !before.has('tool_use'))
    before.set('tool_use', before.get('default')!)

  const changed = new Tally()
  const gone = [...before.keys()].filter((name) => !now.has(name))
  const unseen: [name: string, Evidence][] = []
  for (const [name, source] of before) {
    const other = now.get(name)
    if (other === source) continue
    const counted = changed.count
    if (other === undefined) changed.add({ note: `the template ${name} is gone` })
    else await compareRenders(pair, name, [source, other], changed)
    if (changed.count > counted) continue
    if (withoutMarkup(source) !== withoutMarkup(other!))
      unseen.push([name, contrast({ previous: source, now: other! })])
    else
      notes.add(
        `The chat template ${name} differs only in {% generation %} tags, comments or spacing, and renders as before.`,
      )
  }
  const mayDiffer = finding('chat-template-changed', {
    severity: 'warning',
    count: unseen.length,
    summary: `the chat template differs, though in no conversation that was tried: ${listSome(unseen.map(([name]) => name))}`,
    cases: unseen.slice(0, MAX_CASES).map(([note, evidence]) => ({ location: {}, note, evidence })),
    cause: 'The change may lie in a branch for other roles, fields or variables.',
    fix: 'Hold your own conversations to their ids with toMatchPromptSnapshot.',
  })
  const conversations = changed.count - gone.length
  const changes = [
    gone.length > 0 && `${plural(gone.length, 'chat template')} gone`,
    conversations > 0 && `other ids or a refusal for ${plural(conversations, 'conversation')}`,
  ]
  return [
    ...changed.findings('chat-template-changed', {
      summary: changes.filter(Boolean).join(', and '),
      cause: 'A model that was tuned on the previous template would be prompted in a way that it has not seen.',
      fix: 'Restore the template, or release this with a model that was tuned on it.',
    }),
    ...(unseen.length > 0 ? [mayDiffer] : []),
  ]
}

export async function templatesInUse(tokenizer: LoadedTokenizer): Promise<Map<string, string>> {
  const parts = partsOf(tokenizer)
  return new Map(parts.chatTemplate ? [['default', parts.chatTemplate.source]] : await ownTemplates(parts))
}

/** A conversation that the previous template refused has no ids to keep. */
async function compareRenders(
  { current, previous }: Pair,
  name: string,
  sources: [string, string],
  changed: Tally,
): Promise<void> {
  const renderer = async (tokenizer: LoadedTokenizer, source: string): Promise<Render> =>
    rendererOf(await compileFor(tokenizer, { source }))
  const [renderBefore, renderNow] = [await renderer(previous, sources[0]), await renderer(current, sources[1])]
  for (const probe of RENDERS.filter(({ conversation }) => name !== 'tool_use' || conversation.tools)) {
    const [before, now] = [
      renderBefore(probe.conversation, probe.prompts),
      renderNow(probe.conversation, probe.prompts),
    ]
    if (typeof before !== 'string' || before === now) continue
    if (
      typeof now === 'string' &&
      firstMismatch(await previous.encode(before), await current.encode(now)) === undefined
    )
      continue
    changed.add({ note: `${name}, the probe "${probe.name}"` }, () => ({
      evidence: typeof now === 'string' ? contrast({ previous: before, now }) : { 'now fails': quote(now.message) },
    }))
  }
}

export function withoutMarkup(source: string): string {
  return source.replace(/\{#.*?#\}|\{%-?\s*(end)?generation\s*-?%\}|\s+/gs, '')
}
