import { readFile } from 'node:fs/promises'
import { codeOf, InputError, UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'
import { readChatTemplates } from './files/chat-templates.js'
import type { TokenizerParts } from './tokenizer.js'

export interface TemplateSource {
  source: string
  /** For a conversation with tools, where the tokenizer has a `tool_use` template. */
  forTools?: string
  file?: string
}

/** The text of a tokenizer's chat template, or of `given`: Jinja source, a `.jinja` path, or one of its templates. */
export async function findTemplate(parts: TokenizerParts, given?: string): Promise<TemplateSource | undefined> {
  if (given === undefined && parts.chatTemplate) return parts.chatTemplate
  if (given !== undefined && /\{[{%]/.test(given)) return { source: given }
  if (given?.endsWith('.jinja')) return { source: await read(given), file: given }

  const named = parts.files
    ? await readChatTemplates(parts.files.folder)
    : (parts.templates ?? new Map<string, string>())
  if (given === undefined && named.size === 0) return undefined
  const source = named.get(given ?? 'default')
  if (source !== undefined) return { source, forTools: given === undefined ? named.get('tool_use') : undefined }
  const names = named.size > 0 ? `Its templates are ${[...named.keys()].join(', ')}.` : 'It has none.'
  throw new UsageError(
    `${parts.name} has no chat template named ${quote(given ?? 'default')}. ${names} Give a name, Jinja source, or a path that ends in .jinja.`,
  )
}

async function read(file: string): Promise<string> {
  try {
    return await readFile(file, 'utf8')
  } catch (cause) {
    const problem = codeOf(cause) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(cause)})`
    throw new InputError(`This chat template ${problem}.`, { location: { file }, cause })
  }
}
