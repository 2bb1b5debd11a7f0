import { text } from 'node:stream/consumers'
import { isRecord } from '../../core/values.js'
import { tryParse } from '../text/json-value.js'
import { staysInside, type HubAddress } from './address.js'
import { hubError, refusal } from './errors.js'
import { bodyOf, request, withRetries } from './http.js'
import type { HubSettings } from './settings.js'

export interface ListedFile {
  /** From the repository's root. */
  path: string
  size: number
}

/** The files below `address.path`, page by page. A folder that does not exist has no page. */
export async function* listPages(
  address: HubAddress,
  settings: HubSettings,
  signal: AbortSignal | undefined,
): AsyncIterable<ListedFile[]> {
  const { type, repo, revision, path } = address
  const folder = path && `/${path.split('/').map(encodeURIComponent).join('/')}`
  let url: string | undefined =
    `${settings.endpoint}/api/${type}/${repo}/tree/${encodeURIComponent(revision)}${folder}?recursive=true`
  const seen = new Set<string>()
  const malformed = (): Error =>
    hubError(address, 'The answer is not a listing from a Hub.', 'Check HF_ENDPOINT and any proxy.')

  while (url !== undefined) {
    if (seen.has(url)) throw malformed()
    const current: string = url
    seen.add(current)
    const { response, body } = await withRetries(async () => {
      const answer = await request(current, 'GET', settings, signal)
      return { response: answer, body: await text(bodyOf(answer, settings)) }
    }, signal)
    if (seen.size === 1 && path !== '' && isAbsent(response)) return
    if (!response.ok) throw refusal(address, response, settings)

    const entries = tryParse(body)
    if (!Array.isArray(entries)) throw malformed()
    const files = entries.filter((entry) => isRecord(entry) && entry.type === 'file') as ListedFile[]
    if (!files.every((file) => typeof file.path === 'string' && staysInside(file.path))) throw malformed()
    yield files.map((file) => ({ path: file.path, size: Number(file.size) || 0 }))
    const next = /<([^>]+)>\s*;\s*rel="?next"?/.exec(response.headers.get('link') ?? '')?.[1]
    url = next && new URL(next, current).href
  }
}

/** No such file or folder. A mirror's bare 404 counts too, although it may also mean no such repository. */
export function isAbsent({ status, headers }: Response): boolean {
  return status === 404 && (headers.get('x-error-code') ?? 'EntryNotFound') === 'EntryNotFound'
}
