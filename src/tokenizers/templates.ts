import { readFile } from 'node:fs/promises'
import { dependOn } from '../core/dependencies.js'
import { codeOf, InputError, UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'
import { toPath } from '../io/paths.js'
import { readChatTemplates, templateText } from './files/chat-templates.js'
import type { TokenizerParts } from './tokenizer.js'

export interface TemplateSource {
  source: string
  /** For a conversation with tools, where the tokenizer has a `tool_use` template. */
  forTools?: string
  file?: string
}

const JINJA = /\{[{%]/

export function isTemplatePath(given: string): boolean {
  return given.endsWith('.jinja') && !JINJA.test(given)
}

/** The text of a tokenizer's chat template, or of `given`: Jinja source, a `.jinja` path, or one of its templates. */
export async function findTemplate(parts: TokenizerParts, given?: string): Promise<TemplateSource | undefined> {
  if (given === undefined && parts.chatTemplate) return parts.chatTemplate
  if (given !== undefined && JINJA.test(given)) return { source: given }
  if (given !== undefined && isTemplatePath(given)) return { source: await read(given), file: given }

  const named = await ownTemplates(parts)
  if (given === undefined && named.size === 0) return undefined
  const source = named.get(given ?? 'default')
  if (source !== undefined) return { source, forTools: given === undefined ? named.get('tool_use') : undefined }
  const names = named.size > 0 ? `Its templates are ${[...named.keys()].join(', ')}.` : 'It has none.'
  throw new UsageError(
    `${parts.name} has no chat template named ${quote(given ?? 'default')}. ${names} Give a name, Jinja source, or a path that ends in .jinja.`,
  )
}

/** Its own templates by name, whatever the option `chatTemplate` says. */
export async function ownTemplates({
  files,
  templates,
}: Pick<TokenizerParts, 'files' | 'templates'>): Promise<ReadonlyMap<string, string>> {
  return files ? (files.gguf?.templates ?? readChatTemplates(files.folder)) : (templates ?? new Map())
}

async function read(file: string): Promise<string> {
  dependOn(toPath(file))
  const bytes = await readFile(toPath(file)).catch((cause: unknown) => {
    const problem = codeOf(cause) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(cause)})`
    throw new InputError(`This chat template ${problem}.`, { location: { file }, cause })
  })
  return templateText({ name: file, bytes })
}
