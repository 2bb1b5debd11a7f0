import { letTimersRun, type RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { UsageError } from '../../core/errors.js'
import { escapeInvisible } from '../../core/escape.js'
import type { Feed } from '../../core/feed.js'
import { quote } from '../../core/quote.js'
import { refuseHuge, textOf } from '../../data/messages.js'
import type { Prompt } from '../../data/prompts.js'
import { withoutStrayNulls } from '../../data/stray-nulls.js'
import { templateOf, type TemplateError } from '../../templates/jinja/index.js'
import { diagnose } from '../../templates/remedies.js'
import { rendererOf, type Render } from '../../templates/render.js'
import { learnTurns } from '../../templates/turns.js'
import { encodeGroup } from '../../tokenizers/encode.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Marks } from '../check.js'
import { contrast } from '../common/contrast.js'
import { findChangedCalls } from '../template/calls.js'
import { lacksPrompt } from '../template/endings.js'
import { FAULTS } from '../template/faults.js'
import { findLosses } from '../template/losses.js'
import { markConversation } from '../template/marks.js'
import { findDroppedParts } from '../template/parts.js'
import { createRule, type PromptEntry, type PromptRule } from './rule.js'

export interface RenderingOptions {
  /** In place of the tokenizer's: Jinja source, the path of a `.jinja` file, or the name of one of its templates. */
  template?: string
  /** For the template, such as `enable_thinking`. A row's own win. */
  variables?: Record<string, unknown>
}

export interface PromptRenderer {
  tokenizer: LoadedTokenizer
  /** With the generation prompt. It throws if there is no template, which plain text does not need. */
  render: Render
  lacksGenerationPrompt: boolean
}

export async function promptRendererOf(
  name: string,
  tokenizer: LoadedTokenizer,
  options: RenderingOptions,
): Promise<PromptRenderer> {
  const template = await templateOf(tokenizer, options.template)
  const render = template && rendererOf(template, options.variables)
  return {
    tokenizer,
    render(conversation) {
      if (render) return render(conversation, true)
      throw new UsageError(
        `${name}: the prompts are messages, and ${tokenizer.name} has no chat template. Give one in the option template, as Jinja source or a .jinja file.`,
      )
    },
    lacksGenerationPrompt: template !== undefined && lacksPrompt(learnTurns(template, options.variables)),
  }
}

/** Gives each entry the text that the model gets and, `withIds`, its tokens. Only plain text gets the tokenizer's own. */
export function rendered(feed: Feed<Prompt>, { tokenizer, render }: PromptRenderer, withIds: boolean): Feed<Prompt> {
  async function encode(entries: PromptEntry[], addSpecialTokens: boolean, { signal }: RunContext): Promise<void> {
    const own = entries.filter(
      (each) => typeof each.rendered === 'string' && each.value.isPlainText === addSpecialTokens,
    )
    if (own.length === 0) return
    const texts = own.map((each): Entry<string> => ({ value: each.rendered as string, location: each.location }))
    const { ids } = await encodeGroup(tokenizer, texts, { addSpecialTokens, signal, fast: true })
    own.forEach((entry, i) => (entry.ids = ids[i]))
  }
  return {
    ...feed,
    async *read(context) {
      for await (const chunk of feed.read(context)) {
        const entries: PromptEntry[] = []
        for (const entry of chunk) {
          await letTimersRun(context.signal)
          const { messages, tools, variables, isPlainText } = entry.value
          refuseHuge({ value: messages, location: entry.location })
          entries.push({
            ...entry,
            rendered: isPlainText ? textOf(messages[0]!) : render({ messages, tools, variables }),
          })
        }
        if (withIds) await Promise.all([true, false].map((isPlain) => encode(entries, isPlain, context)))
        yield entries
      }
    },
  }
}

const wordsOf =
  ({ message }: TemplateError) =>
  () => ({ evidence: { 'it says': escapeInvisible(message.slice(0, 500)) } })

/** A prompt on which the template fails can be judged neither for its text nor for its length. */
export function flagRefusal(
  { value, rendered: error }: PromptEntry,
  { render }: PromptRenderer,
  { flag }: Marks,
): void {
  if (typeof error !== 'object') return
  const renders = (messages: Prompt['messages']): boolean => typeof render({ ...value, messages }) === 'string'
  flag(diagnose(error.raised ? FAULTS.refused : FAULTS.crashed, value.messages, renders), wordsOf(error))
}

export function templateRule({ render, lacksGenerationPrompt }: PromptRenderer): PromptRule {
  return createRule({
    start: () => ({ hasTurns: false }),
    add(state, { value: { messages, tools, variables, isPlainText }, rendered: stored }, { flag }) {
      if (isPlainText) return
      state.hasTurns = true
      if (typeof stored !== 'string') return
      const given = { messages, tools, variables }
      const meant = withoutStrayNulls(given)
      const plain = meant === given ? stored : render(meant)
      if (typeof plain === 'string' && plain !== stored)
        flag(FAULTS.strayNull, () => ({ evidence: contrast({ trained: stored, meant: plain }, /null|None/) }))
      const marked = markConversation(meant)
      const text = render(marked)
      if (typeof text !== 'string') return flag(FAULTS.untraceable, wordsOf(text))
      const faults = [
        ...findLosses(meant, marked, text, render, false),
        ...findDroppedParts(meant, typeof plain === 'string' ? plain : stored, render),
        ...findChangedCalls(meant, marked, text, render),
      ]
      for (const { fault, describe } of faults) flag(fault, describe)
      if (lacksGenerationPrompt)
        flag(FAULTS.noPrompt, () => ({ evidence: { 'ends with': quote(stored, { around: stored.length - 20 }) } }))
    },
    finish: ({ hasTurns }) =>
      hasTurns
        ? { expected: 'every message is rendered, with the generation prompt after it' }
        : { notApplicable: 'These prompts are plain text, which a trainer gives no chat template.' },
  })
}
