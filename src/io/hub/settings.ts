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
  /** How long an answer may take to begin, and how long its `body` may then be silent. */
  patienceSeconds: Record<'HEAD' | 'GET' | 'body', number>
}

/** The variables that Python's huggingface_hub reads, in its order. */
export function hubSettings(): HubSettings {
  const { env } = process
  const home = expand(env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface'))
  const endpoint = (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '')
  if (!/^https?:\/\/[^@/]+(\/|$)/.test(endpoint) || !URL.canParse(endpoint)) {
    throw new InputError('HF_ENDPOINT must be an http:// or https:// address without a user name or password.')
  }
  const token = isTrue(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)
    ? ''
    : (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN)?.trim() ||
      readToken(expand(env.HF_TOKEN_PATH || join(home, 'token'))).trim()
  // fetch would refuse such a header with a message that quotes it.
  if (/[^\x21-\x7e]/.test(token))
    throw new InputError('The Hugging Face token holds a space, a line break or a character outside ASCII.')
  return {
    endpoint,
    cache: expand(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home, 'hub')),
    offline: isTrue(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE),
    token: token || undefined,
    // Python gives each 10. But its listings have no limit, and it resumes a download where we start again.
    patienceSeconds: {
      HEAD: seconds(env.HF_HUB_ETAG_TIMEOUT, 10),
      GET: seconds(env.HF_HUB_DOWNLOAD_TIMEOUT, 60),
      body: seconds(env.HF_HUB_DOWNLOAD_TIMEOUT, 20),
    },
  }
}

function isTrue(value: string | undefined): boolean {
  return /^(1|on|yes|true)$/i.test(value ?? '')
}

function seconds(value: string | undefined, usual: number): number {
  return Number(value) > 0 ? Math.min(Number(value), 86_400) : usual
}

/** A path may name other variables, where no shell has filled them in: `$SCRATCH/hf` in a .env file. */
function expand(path: string): string {
  return toPath(path).replace(
    /\$(?:(\w+)|\{([^}]*)\})/g,
    (whole, bare?: string, braced?: string) => process.env[(bare ?? braced)!] ?? whole,
  )
}

function readToken(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return ''
    throw unreadable(displayPath(path), error)
  }
}
