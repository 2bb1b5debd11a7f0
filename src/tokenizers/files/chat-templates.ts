import { posix } from 'node:path'
import { isRecord } from '../../core/values.js'
import { objectOf, textOf, type ModelFolder } from './folder.js'

/** A folder's chat templates by name, found as transformers does: files, if there are any, replace the config's entry. */
export async function readChatTemplates(folder: ModelFolder): Promise<Map<string, string>> {
  const templates = new Map<string, string>()
  const additional = (await folder.list('additional_chat_templates')).filter((path) => path.endsWith('.jinja'))
  for (const path of ['chat_template.jinja', ...additional]) {
    const file = await folder.readOptional(path)
    // Python reads these as text, which turns CRLF into LF.
    if (file)
      templates.set(
        path.includes('/') ? posix.basename(path, '.jinja') : 'default',
        textOf(file).replace(/\r\n?/g, '\n'),
      )
  }
  if (templates.size > 0) return templates

  const config = await folder.readOptional('tokenizer_config.json')
  const entry = config && objectOf(config).chat_template
  const listed: unknown[] = Array.isArray(entry) ? entry : [{ name: 'default', template: entry }]
  for (const item of listed) {
    if (isRecord(item) && typeof item.name === 'string' && typeof item.template === 'string')
      templates.set(item.name, item.template)
  }
  return templates
}
