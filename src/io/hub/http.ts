import { clearTimeout, setTimeout } from 'node:timers'
import { setTimeout as sleep } from 'node:timers/promises'
import { codeOf, messageOf } from '../../core/errors.js'
import type { HubSettings } from './settings.js'

/** The Hub could not be reached or was too busy, which is no verdict on the repository. */
export class HubUnavailable extends Error {
  constructor(
    message: string,
    /** How long the Hub asked us to wait. */
    readonly waitMs?: number,
    /** There is no such host or nothing listens there, so trying again at once is of no use. */
    readonly final = false,
  ) {
    super(message)
  }
}

const BUSY = new Set([408, 429, 500, 502, 503, 504])
const NO_ROUTE = new Set(['ENOTFOUND', 'EAI_AGAIN', 'ECONNREFUSED', 'ENETUNREACH', 'UND_ERR_CONNECT_TIMEOUT'])
const ATTEMPTS = 5
const FIRST_WAIT_MS = 250
const LONGEST_WAIT_MS = 310_000
const MOST_REDIRECTS = 10

/** Runs `attempt` again while the Hub is busy or a transfer breaks. */
export async function withRetries<T>(attempt: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt()
    } catch (error) {
      signal?.throwIfAborted()
      if (!(error instanceof HubUnavailable) || error.final || tries === ATTEMPTS) throw error
      const wait = error.waitMs ?? FIRST_WAIT_MS * 2 ** (tries - 1)
      if (wait > LONGEST_WAIT_MS) throw error
      await sleep(wait, undefined, { signal })
    }
  }
}

function brokenTransfer(error: unknown): HubUnavailable {
  const cause = (error as Error).cause ?? error
  return new HubUnavailable(codeOf(cause) ?? messageOf(cause), undefined, NO_ROUTE.has(codeOf(cause) ?? ''))
}

/**
 * One request, with its redirects. The token goes to the Hub's own origin only. A HEAD request stops at the answer
 * that describes the file, which for a large file is a redirect to storage. `firstByte` asks for the rest of a file.
 */
export async function request(
  url: string,
  method: 'GET' | 'HEAD',
  settings: HubSettings,
  signal: AbortSignal | undefined,
  firstByte = 0,
): Promise<Response> {
  const hub = new URL(settings.endpoint).origin
  let target = new URL(url)
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const headers: Record<string, string> = { 'user-agent': 'vitest-llm-data', 'accept-encoding': 'identity' }
    if (firstByte > 0) headers.range = `bytes=${firstByte}-`
    if (settings.token && target.origin === hub) headers.authorization = `Bearer ${settings.token}`
    const response = await fetchWithin(settings.patienceSeconds[method], target, { method, headers, signal })
    const next = response.status >= 300 && response.status < 400 ? response.headers.get('location') : null
    if (!next && !BUSY.has(response.status)) return response
    await response.body?.cancel()
    if (!next) throw new HubUnavailable(`HTTP ${response.status}`, requestedWait(response.headers))
    const from = target.origin
    target = new URL(next, target)
    // Storage knows nothing of commits.
    const toStorage = target.origin !== from && response.headers.has('x-repo-commit') && response.headers.has('etag')
    if (method === 'HEAD' && (toStorage || response.headers.has('x-linked-etag'))) return response
  }
  throw new HubUnavailable('too many redirects', undefined, true)
}

/** By itself, `fetch` waits five minutes for a server that takes the connection and says nothing. */
async function fetchWithin(seconds: number, target: URL, { signal, ...init }: RequestInit): Promise<Response> {
  const late = new AbortController()
  const timer = setTimeout(() => late.abort(), seconds * 1000)
  try {
    const either = signal ? AbortSignal.any([signal, late.signal]) : late.signal
    return await fetch(target, { ...init, signal: either, redirect: 'manual' })
  } catch (error) {
    if (!late.signal.aborted) throw brokenTransfer(error)
    const variable = init.method === 'HEAD' ? 'HF_HUB_ETAG_TIMEOUT' : 'HF_HUB_DOWNLOAD_TIMEOUT'
    throw new HubUnavailable(`no answer in ${seconds} s, which ${variable} can raise`, 0)
  } finally {
    clearTimeout(timer)
  }
}

/** The body of an answer. `fetch` would wait five minutes for one that falls silent, too. */
export async function* bodyOf({ body }: Response, { patienceSeconds }: HubSettings): AsyncIterable<Uint8Array> {
  if (!body) return
  const reader = body.getReader()
  const seconds = patienceSeconds.body
  const stalled = `the transfer stalled for ${seconds} s, which HF_HUB_DOWNLOAD_TIMEOUT can raise`
  try {
    for (;;) {
      let timer: NodeJS.Timeout | undefined
      const next = await new Promise<Awaited<ReturnType<typeof reader.read>>>((resolve, reject) => {
        timer = setTimeout(() => reject(new HubUnavailable(stalled, 0)), seconds * 1000)
        reader.read().then(resolve, (error: unknown) => reject(brokenTransfer(error)))
      }).finally(() => clearTimeout(timer))
      if (next.done) return
      yield next.value
    }
  } finally {
    await reader.cancel().catch(() => {})
  }
}

function requestedWait(headers: Headers): number | undefined {
  const seconds =
    /^\d+$/.exec(headers.get('retry-after') ?? '')?.[0] ?? /\br=0;\s*t=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1]
  return seconds === undefined ? undefined : Number(seconds) * 1000
}
