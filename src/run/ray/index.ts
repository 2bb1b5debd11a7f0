import { stat } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import type { RunContext } from '../../core/context.js'
import type { Executor, Task } from '../../core/executor.js'
import { plural } from '../../core/numbers.js'
import { checkOptions, is, required, rule } from '../../core/options.js'
import { VERSION } from '../../core/version.js'
import { toPath, unreadable } from '../../io/paths.js'
import { findInterpreter } from '../../io/python/interpreter.js'
import { PythonProcess } from '../../io/python/process.js'
import { driverEnded, failed, type Whereabouts } from './failures.js'
import { unpackError, type Answer, type Order, type Reply } from './protocol.js'

export interface RayOptions {
  /** Of the cluster's head, as `host:port`; or `auto`, for the cluster that this machine is a node of. */
  address: string
  /** A Python that has Ray. Default: the active environment, `.venv`, then `PATH`. */
  python?: string | URL
  /** The command for Node on the cluster's nodes. Default: `node`. */
  node?: string
}

const DRIVER = fileURLToPath(new URL('./driver.py', import.meta.url))
const WORKER = fileURLToPath(new URL('./worker.js', import.meta.url))
const MARK = 'vitest-llm-data reply '

const ADDRESS = rule(
  "'host:port' or 'auto'",
  (value) => typeof value === 'string' && /^(auto|([\w.-]+|\[[\da-f:]+\]):\d{1,5})$/i.test(value),
)

/** For the option `executor`: a Ray cluster that is running. Each check joins it, and leaves it again. */
export function ray(options: RayOptions): Executor {
  checkOptions('ray', options, { address: required(ADDRESS), python: is.path, node: is.string })
  return { description: `Ray ${JSON.stringify(options)}`, run: (tasks, context) => run(options, tasks, context) }
}

async function* run(
  { address, python, node = 'node' }: RayOptions,
  tasks: Task[],
  { signal, notes }: RunContext,
): AsyncIterable<unknown> {
  const [cwd, env] = [process.cwd(), process.env]
  const interpreter = findInterpreter(python && toPath(python), { cwd, folders: [cwd], env })
  const orders: string[] = []
  for (const task of tasks) orders.push(await writeOrder(task))

  signal?.throwIfAborted()
  const request = { address, node, worker: WORKER, cwd, orders }
  const driver = new PythonProcess({ python: interpreter.path, script: DRIVER, cwd, env }, request)
  const kill = (): void => driver.kill()
  signal?.addEventListener('abort', kill)
  const nodes = new Set<string>()
  let done = 0
  const whereabouts = (): Whereabouts => ({ address, interpreter, file: tasks[done]!.name })
  try {
    for await (const line of createInterface({ input: Readable.from(driver.stdout) }).on('error', () => {})) {
      signal?.throwIfAborted()
      if (!line.startsWith(MARK)) continue
      const reply = JSON.parse(line.slice(MARK.length)) as Reply
      if ('failure' in reply) throw failed(reply, whereabouts())
      const answer = JSON.parse(reply.answer) as Answer
      if ('error' in answer) throw unpackError(answer.error)
      nodes.add(reply.node)
      yield answer.result
      if (++done < tasks.length) continue
      notes.add(`Ray read ${plural(done, 'file')} on ${plural(nodes.size, 'node')}.`)
      return
    }
    signal?.throwIfAborted()
    throw driverEnded(await driver.ended, driver.output, whereabouts())
  } finally {
    if (done < tasks.length) kill()
    await driver.stop()
    signal?.removeEventListener('abort', kill)
  }
}

async function writeOrder(task: Task): Promise<string> {
  const found = await Promise.all(
    task.paths.map((path) => stat(path).catch((error: unknown) => Promise.reject(unreadable(task.name, error)))),
  )
  const order: Order = { ...task, version: VERSION, sizes: found.map(({ size }) => size) }
  // JSON may hold U+2028, at which a reader of lines splits.
  return JSON.stringify(order).replace(/[\u2028\u2029]/g, (separator) => `\\u${separator.charCodeAt(0).toString(16)}`)
}
