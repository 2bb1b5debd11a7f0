import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { UsageError } from '../core/errors.js'
import { checkOptions, is, oneOf, type Rules } from '../core/options.js'
import { withToolArguments } from '../data/tool-calls.js'
import { TemplateError, templateOf, type RenderRequest } from '../templates/jinja/index.js'
import { requestOf } from '../tokenizers/encode.js'
import { locateGroup } from '../tokenizers/locate.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { createLayout } from './chat-layout.js'
import { maskExample, positionsOf, type RenderedChat } from './chat-mask.js'
import { explainRefusal } from './chat-refusal.js'
import { readChatRow } from './chat-rows.js'
import { sharedLength, toArray } from './encode-rows.js'
import {
  createFormat,
  cutExample,
  skippedExample,
  skippedPair,
  type AnyExample,
  type BoundFormat,
  type Example,
  type FormattedRow,
  type PromptFormat,
  type Remark,
  type TrainOn,
} from './example.js'

export interface ChatTemplateOptions {
  /** In place of the tokenizer's: Jinja source, the path of a `.jinja` file, or the name of one of its templates. */
  template?: string
  maxLength?: number
  /** The end that `maxLength` takes tokens from. */
  truncate?: 'right' | 'left'
  trainOn?: TrainOn
  /** Lets the tokenizer add its own tokens to the rendered text, as a second call to it does by default. */
  addSpecialTokens?: boolean
  /** `object` parses the arguments of tool calls where they are JSON strings. */
  toolArguments?: 'as-is' | 'object'
  /** For the template. A row's own win. */
  variables?: Record<string, unknown>
}

const RULES: Rules<ChatTemplateOptions> = {
  template: is.string,
  maxLength: is.countOrAll,
  truncate: oneOf('right', 'left'),
  trainOn: oneOf('assistant', 'last', 'completion', 'all'),
  addSpecialTokens: is.boolean,
  toolArguments: oneOf('as-is', 'object'),
  variables: is.object,
}

/** A row, rendered. `prompt` is its prompt alone, where the trainer uses that to find the answer. */
type Draft = { plans: RenderedChat[]; prompt: string | undefined } | { skip: Remark; isPair: boolean }

/** Conversations as transformers renders them, and pairs of them as TRL's DPO trainer does. */
export function chatTemplate<Out extends AnyExample = Example>(options: ChatTemplateOptions = {}): PromptFormat<Out> {
  checkOptions('chatTemplate', options, RULES)
  const { template, toolArguments, variables } = options
  const format = createFormat(
    'chatTemplate',
    options,
    (tokenizer) => bind(tokenizer, options) as Promise<BoundFormat<Out>>,
  )
  return { ...format, rendering: { template, toolArguments, variables } }
}

async function bind(tokenizer: LoadedTokenizer, options: ChatTemplateOptions): Promise<BoundFormat> {
  const { maxLength = Infinity, truncate = 'right', trainOn = 'assistant', addSpecialTokens = false } = options
  const template = await templateOf(tokenizer, options.template)
  if (!template) {
    throw new UsageError(
      `chatTemplate: ${tokenizer.name} has no chat template. Give one as the option template: Jinja source, or a path that ends in .jinja.`,
    )
  }
  const layOut = createLayout(template, tokenizer, options.variables)

  const draft = (entry: Entry<unknown>): Draft => {
    const row = readChatRow(entry)
    const isPair = row.sides.length === 2
    const sides = row.sides.map((side) => withToolArguments(side, options.toolArguments))
    const counts = isPair || trainOn === 'completion'
    const lastAnswer = sides[0]!.findLastIndex(({ role }) => role === 'assistant')
    const promptMessages = row.promptMessages ?? (counts ? (lastAnswer === -1 ? sides[0]!.length : lastAnswer) : 0)
    const shared = { tools: row.tools, variables: { ...options.variables, ...row.variables } }
    let request: RenderRequest = { ...shared, messages: [] }
    try {
      const plans = sides.map((messages) => ({
        ...layOut((request = { ...shared, messages })),
        messages,
        promptMessages,
      }))
      // Sides that share no message have no prompt, and most templates fail on an empty list.
      if (isPair && promptMessages === 0) return { plans, prompt: '' }
      request = { ...shared, messages: sides[0]!.slice(0, promptMessages), addGenerationPrompt: true }
      return { plans, prompt: counts ? template.render(request).text : undefined }
    } catch (error) {
      if (error instanceof TemplateError) return { skip: explainRefusal(template, request, error), isPair }
      throw error
    }
  }

  const excess = ({ ids }: Example): number => (truncate === 'left' ? Math.max(0, ids.length - maxLength) : 0)
  const cut = (example: Example): Example => cutExample(example, excess(example), excess(example) + maxLength)

  const make = async (entries: Entry<unknown>[], context: RunContext): Promise<FormattedRow<AnyExample>[]> => {
    const drafts = entries.map(draft)
    const documents: Entry<string>[] = []
    const positions: number[][] = []
    for (const [i, each] of drafts.entries()) {
      if ('skip' in each) continue
      for (const item of each.prompt === undefined ? each.plans : [each.prompt, ...each.plans]) {
        documents.push({ value: typeof item === 'string' ? item : item.text, location: entries[i]!.location })
        positions.push(typeof item === 'string' ? [] : positionsOf(item))
      }
    }
    const { ids, places } = await locateGroup(tokenizer, documents, {
      ...requestOf(context),
      positions,
      addSpecialTokens,
    })

    let next = 0
    return drafts.map((each): FormattedRow<AnyExample> => {
      if ('skip' in each) return skipped(each.skip, each.isPair)
      const isPair = each.plans.length === 2
      const prompt = each.prompt === undefined ? undefined : toArray(ids[next++]!)
      const wholes = each.plans.map((_, i) => toArray(ids[next + i]!))
      const shared = prompt && sharedLength(prompt, wholes)
      const [first, second] = each.plans.map((plan, i) => {
        const at = next++
        const tokens = { ids: wholes[i]!, positions: positions[at]!, places: places[at]!, promptLength: shared }
        return maskExample(plan, tokens, isPair ? 'completion' : trainOn, template.hasGeneration)
      })
      if (!second) return { example: cut(first!.example), remarks: first!.remarks }
      const [chosen, rejected] = [first!.example, second.example]
      const promptLength = Math.min(maxLength, Math.max(0, shared! - Math.max(excess(chosen), excess(rejected))))
      const remarks = first!.remarks.length > 0 ? first!.remarks : second.remarks
      return { example: { chosen: cut(chosen), rejected: cut(rejected), promptLength }, remarks }
    })
  }
  return { tokenizer, maxLength, trainOn, template, make }
}

function skipped(skip: Remark, isPair: boolean): FormattedRow<AnyExample> {
  const why = 'the chat template failed'
  return { example: isPair ? skippedPair(why) : skippedExample(why), skip }
}
