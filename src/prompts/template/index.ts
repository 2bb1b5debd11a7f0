import { readFile } from 'node:fs/promises'
import { codeOf, InputError, messageOf, UsageError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { readChatTemplates } from '../../tokenizers/files/chat-templates.js'
import { ROLES } from '../../tokenizers/special.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Message } from '../rows.js'
import { compile, type Compiled, type Rendered } from './compile.js'
import { TemplateError } from './error.js'

export { TemplateError, type Rendered }

export interface RenderRequest {
  messages: readonly Message[]
  tools?: readonly unknown[]
  addGenerationPrompt?: boolean
  variables?: Record<string, unknown>
}

export interface ChatTemplate {
  hasGeneration: boolean
  /** Throws a `TemplateError`. */
  render(request: RenderRequest): Rendered
}

/**
 * The tokenizer's template, or `given`: Jinja source, a `.jinja` path, or the name of one of its templates. Its special
 * tokens are variables, and `tool_use` is chosen when there are tools. Undefined if there is none.
 */
export async function templateOf(tokenizer: LoadedTokenizer, given?: string): Promise<ChatTemplate | undefined> {
  const { files, templates, chatTemplate } = partsOf(tokenizer)
  const wanted = given ?? chatTemplate
  const own = async (): Promise<ReadonlyMap<string, string>> =>
    files ? readChatTemplates(files.folder) : (templates ?? new Map())
  const tokens = await tokenVariables(tokenizer)
  const label = `The chat template of ${tokenizer.name}`

  if (wanted !== undefined && /\{[{%]/.test(wanted)) return createTemplate(parse(wanted, 'The chat template'), tokens)
  if (wanted?.endsWith('.jinja')) return createTemplate(parse(await read(wanted), 'This chat template', wanted), tokens)
  const named = await own()
  if (wanted === undefined && named.size === 0) return undefined
  const source = named.get(wanted ?? 'default')
  if (source === undefined) {
    const names = named.size > 0 ? `Its templates are ${[...named.keys()].join(', ')}.` : 'It has none.'
    throw new UsageError(
      `${tokenizer.name} has no chat template named ${quote(wanted ?? 'default')}. ${names} Give a name, Jinja source, or a path that ends in .jinja.`,
    )
  }
  const forTools = wanted === undefined ? named.get('tool_use') : undefined
  return createTemplate(parse(source, label), tokens, forTools === undefined ? undefined : parse(forTools, label))
}

function createTemplate(plain: Compiled, tokens: Record<string, string>, forTools = plain): ChatTemplate {
  return {
    hasGeneration: plain.hasGeneration && forTools.hasGeneration,
    render: ({ messages, tools, addGenerationPrompt = false, variables }) =>
      (tools ? forTools : plain).run({
        messages,
        tools: tools ?? null,
        documents: null,
        add_generation_prompt: addGenerationPrompt,
        ...tokens,
        ...variables,
      }),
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

async function read(file: string): Promise<string> {
  try {
    return await readFile(file, 'utf8')
  } catch (cause) {
    const problem = codeOf(cause) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(cause)})`
    throw new InputError(`This chat template ${problem}.`, { location: { file }, cause })
  }
}

/** Every `*_token` of the tokenizer's configuration, and the roles that `loadTokenizer` settled. */
async function tokenVariables(tokenizer: LoadedTokenizer): Promise<Record<string, string>> {
  const settings = partsOf(tokenizer).files?.config.settings ?? {}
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
