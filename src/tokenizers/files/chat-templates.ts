import { posix } from 'node:path'
import { isRecord } from '../../core/values.js'
import { readSettings } from './config.js'
import { textOf, type ModelFile, type ModelFolder } from './folder.js'

/** A folder's chat templates by name, found as transformers does: files, if there are any, replace the config's entry. */
export async function readChatTemplates(folder: ModelFolder): Promise<Map<string, string>> {
  const templates = new Map<string, string>()
  const additional = (await folder.list('additional_chat_templates')).filter((path) => path.endsWith('.jinja'))
  for (const path of ['chat_template.jinja', ...additional]) {
    const file = await folder.readOptional(path)
    if (file) templates.set(path.includes('/') ? posix.basename(path, '.jinja') : 'default', templateText(file))
  }
  if (templates.size > 0) return templates
  return namedTemplates((await readSettings(folder, 'tokenizer_config.json')).chat_template)
}

/** As Python reads it: CRLF becomes LF, and a byte order mark stays, to be rendered into every example. */
export function templateText(file: ModelFile): string {
  const mark = file.bytes.toString('utf8', 0, 3) === '\ufeff' ? '\ufeff' : ''
  return mark + textOf(file).replace(/\r\n?/g, '\n')
}

/** A `chat_template` is a string, a list of `{ name, template }`, or an object with a template for each name. */
export function namedTemplates(entry: unknown): Map<string, string> {
  const pairs: [unknown, unknown][] = Array.isArray(entry)
    ? entry.filter(isRecord).map(({ name, template }) => [name, template])
    : Object.entries(isRecord(entry) ? entry : { default: entry })
  return new Map(pairs.filter((pair): pair is [string, string] => pair.every((each) => typeof each === 'string')))
}
