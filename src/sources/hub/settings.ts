import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { codeOf, InputError } from '../../core/errors.js'
import { displayPath, toPath, unreadable } from '../paths.js'

export interface HubSettings {
  endpoint: string
  cache: string
  offline: boolean
  token: string | undefined
}

/** The variables that Python's huggingface_hub reads, in its order. */
export function hubSettings(): HubSettings {
  const { env } = process
  const home = toPath(env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface'))
  const endpoint = (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '')
  if (!/^https?:\/\/[^@/]+(\/|$)/.test(endpoint) || !URL.canParse(endpoint)) {
    throw new InputError('HF_ENDPOINT must be an http:// or https:// address without a user name or password.')
  }
  const token = (
    env.HF_TOKEN ||
    env.HUGGING_FACE_HUB_TOKEN ||
    readToken(toPath(env.HF_TOKEN_PATH || join(home, 'token')))
  ).trim()
  // fetch would refuse such a header with a message that quotes it.
  if (/[^\x21-\x7e]/.test(token))
    throw new InputError('The Hugging Face token holds a space, a line break or a character outside ASCII.')
  return {
    endpoint,
    cache: toPath(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home, 'hub')),
    offline: /^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE || ''),
    token: token || undefined,
  }
}

function readToken(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return ''
    throw unreadable(displayPath(path), error)
  }
}
