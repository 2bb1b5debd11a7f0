import { InputError, messageOf } from '../../core/errors.js'
import { TemplateError } from '../../core/python/error.js'
import { isRecord } from '../../core/values.js'
import type { Message } from '../../data/messages.js'
import { ROLES } from '../../tokenizers/special.js'
import { findTemplate, type TemplateSource } from '../../tokenizers/templates.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { compile, type Compiled, type Rendered } from './compile.js'
import { prepareMessage } from './messages.js'

export { TemplateError, type Rendered }

export interface RenderRequest {
  messages: readonly Message[]
  tools?: readonly unknown[]
  addGenerationPrompt?: boolean
  variables?: Record<string, unknown>
  /** Filled with what the template's loop printed for each message, `[start, end)`, where it has such a loop. */
  turns?: Map<unknown, [number, number]>
}

export interface ChatTemplate {
  hasGeneration: boolean
  /** It is made for a model that reasons, whether or not it prints the reasoning of a row. */
  knowsReasoning: boolean
  /** Throws a `TemplateError`. */
  render(request: RenderRequest): Rendered
}

/**
 * The tokenizer's template, or `given`: Jinja source, a `.jinja` path, or the name of one of its templates. Its special
 * tokens are variables, and `tool_use` is chosen when there are tools. Undefined if there is none.
 */
export async function templateOf(tokenizer: LoadedTokenizer, given?: string): Promise<ChatTemplate | undefined> {
  const found = await findTemplate(partsOf(tokenizer), given)
  return found && compileFor(tokenizer, found, given !== undefined)
}

/** `isGiven`: the user gave this template, and it is not the tokenizer's own. */
export async function compileFor(
  tokenizer: LoadedTokenizer,
  { source, forTools, file }: TemplateSource,
  isGiven = false,
): Promise<ChatTemplate> {
  const what = file || isGiven ? 'This chat template' : `The chat template of ${tokenizer.name}`
  const tokens = await tokenVariables(tokenizer)
  const plain = parse(source, what, file)
  const withTools = forTools === undefined ? plain : parse(forTools, what)
  return {
    hasGeneration: plain.hasGeneration && withTools.hasGeneration,
    knowsReasoning: /think|reasoning/i.test(source),
    render({ messages: given, tools, addGenerationPrompt = false, variables, turns }) {
      const messages = given.map(prepareMessage)
      // TRL gives None for an empty list, since some templates would announce tools.
      const hasTools = tools !== undefined && tools.length > 0
      const rendered = (hasTools ? withTools : plain).run(
        {
          messages,
          tools: hasTools ? tools : null,
          documents: null,
          add_generation_prompt: addGenerationPrompt,
          ...tokens,
          ...variables,
        },
        turns,
      )
      for (const [i, message] of messages.entries()) if (turns?.has(message)) turns.set(given[i], turns.get(message)!)
      return rendered
    },
  }
}

function parse(source: string, what: string, file?: string): Compiled {
  try {
    return compile(source)
  } catch (error) {
    throw new InputError(`${what} is not Jinja that can be rendered.`, {
      location: file === undefined ? undefined : { file },
      // The parser has no words of its own for running out of tokens.
      evidence: error instanceof TypeError ? 'It ends inside a block or an expression.' : messageOf(error),
      fix: 'Check that every {% if %}, {% for %}, {{ and quote is closed.',
    })
  }
}

/** Every `*_token` of the tokenizer's configuration, and the roles that `loadTokenizer` settled. */
async function tokenVariables(tokenizer: LoadedTokenizer): Promise<Record<string, string>> {
  const { settings = {} } = sourceOf(partsOf(tokenizer))
  const extra = isRecord(settings.extra_special_tokens) ? settings.extra_special_tokens : {}
  const tokens: Record<string, string> = {}
  for (const [name, token] of Object.entries({ ...settings, ...extra })) {
    const text = isRecord(token) ? token.content : token
    if (name.endsWith('_token') && typeof text === 'string') tokens[name] = text
  }
  for (const role of ROLES) {
    const id = tokenizer.special[role]
    if (id !== undefined) tokens[`${role}_token`] = tokenizer.idToToken(id) ?? (await tokenizer.decode([id]))
  }
  return tokens
}
