import { fork, type ChildProcess } from 'node:child_process'
import type { Socket } from 'node:net'
import { clearTimeout, setTimeout } from 'node:timers'
import { fileURLToPath } from 'node:url'
import { EngineError } from './engine.js'
import type { Answer, Calls, Question, Reply, Request } from './reference-protocol.js'

const HOST = fileURLToPath(new URL('./reference-host.js', import.meta.url))
const IDLE_MS = 10_000

interface Waiter {
  resolve(answer: unknown): void
  reject(error: unknown): void
}

/**
 * The Rust binding, in a process of its own. A panic in it aborts the process that it runs in, and not only odd files
 * cause one: so does ordinary text under a split pattern that backtracks. Here that is an error like any other.
 * A process can also be stopped in the middle of a huge document, and gives its memory back when it has been idle.
 */
export class ReferenceProcess {
  stopped = false
  /** Settles once the last question has left this process, which until then must not be kept busy. */
  sent: Promise<unknown> = Promise.resolve()
  private readonly child: ChildProcess
  private readonly waiting = new Map<number, Waiter>()
  private nextId = 0
  private stderr = ''
  private idleTimer: NodeJS.Timeout | undefined

  constructor() {
    this.child = fork(HOST, [], {
      // Both keep its memory low: see `collectNowAndThen` there.
      execArgv: ['--max-semi-space-size=2', '--expose-gc'],
      env: { ...process.env, RUST_BACKTRACE: '0' },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    })
    this.child.stderr
      ?.setEncoding('utf8')
      .on('data', (text: string) => (this.stderr = (this.stderr + text).slice(0, 8000)))
    this.child.on('message', (reply: Reply) => {
      const waiter = this.waiting.get(reply.id)
      if ('error' in reply) waiter?.reject(new EngineError('The tokenizer engine refused it.', { detail: reply.error }))
      else waiter?.resolve(reply.answer)
    })
    this.child.on('error', (error) =>
      this.stop(new EngineError('The tokenizer engine could not be started.', { detail: error.message })),
    )
    this.child.on('close', (code, signal) => this.stop(describeCrash(this.stderr, signal ?? `exit code ${code}`)))
  }

  async ask<K extends keyof Calls>(call: K, request: Request<K>, signal?: AbortSignal): Promise<Answer<K>> {
    signal?.throwIfAborted()
    const id = this.nextId++
    const abandon = (): void => {
      this.waiting.get(id)?.reject(signal?.reason)
      this.waiting.delete(id)
      if (this.waiting.size === 0) this.stop()
    }
    signal?.addEventListener('abort', abandon)
    try {
      return (await new Promise((resolve, reject) => {
        this.waiting.set(id, { resolve, reject })
        this.setBusy(true)
        // A failed send means that the process died, which 'close' reports with the reason.
        this.sent = new Promise((done) => this.child.send({ id, call, request } satisfies Question, done))
      })) as Answer<K>
    } finally {
      signal?.removeEventListener('abort', abandon)
      this.waiting.delete(id)
      if (this.waiting.size === 0 && !this.stopped) this.setBusy(false)
    }
  }

  stop(reason?: Error): void {
    this.stopped = true
    clearTimeout(this.idleTimer)
    this.child.kill('SIGKILL')
    for (const waiter of this.waiting.values()) waiter.reject(reason)
  }

  /** Only a busy process keeps its parent alive. */
  private setBusy(busy: boolean): void {
    for (const part of [this.child, this.child.channel, this.child.stderr as Socket | null])
      part?.[busy ? 'ref' : 'unref']()
    clearTimeout(this.idleTimer)
    if (!busy) this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref()
  }
}

/** By the source file that panicked, what to look at. */
const PANICS: [source: RegExp, fix: string][] = [
  [
    /onig/,
    'A regular expression in the tokenizer backtracks without end on this text. Simplify the pattern, or break the text up.',
  ],
  [/precompiled|normalizers\/mod/, "The normalizer's precompiled_charsmap is damaged. Export the tokenizer again."],
  [/decoders\/strip/, 'The Strip decoder takes more characters from a token than it has. Lower its start or stop.'],
  [/bpe\/model/, 'The merges do not fit the vocabulary. Export the tokenizer again.'],
  [/processors\/template/, "The post-processor's template names a token or a sequence that it does not define."],
  [/normalizer\.rs/, 'A normalizer inserts or matches empty text. Look at its Replace and Prepend steps.'],
  [/added_vocabulary/, 'An added token is empty after normalisation, or overlaps another. Look at added_tokens.'],
]

function describeCrash(stderr: string, ending: string): EngineError {
  const [, source, reason] = /panicked at (.*):\n(.*)/.exec(stderr) ?? []
  if (source !== undefined) {
    const fix =
      PANICS.find(([pattern]) => pattern.test(source))?.[1] ??
      'Export the tokenizer again. Python fails on this file in the same way.'
    return new EngineError('The tokenizer engine crashed.', { detail: reason, fix })
  }
  const outOfMemory = ending === 'SIGKILL' || /memory/.test(stderr)
  return new EngineError(`The tokenizer engine stopped (${ending}).`, {
    detail: /^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr.trim().split('\n')[0],
    fix: outOfMemory
      ? 'It probably ran out of memory. Run fewer tests at a time, or split very long documents.'
      : undefined,
  })
}
