import { spawn, type ChildProcess } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { dirname, resolve } from 'node:path'
import { vi } from 'vitest'
import { PYTHON } from '../support/index.ts'

/** A port that was ours a moment ago. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.2')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Two nodes of Ray on loopback, with one CPU each. Their Node processes load mishaps.cjs. */
export async function startCluster() {
  // Ray's sockets need a short path.
  const home = mkdtempSync('/tmp/ray-')
  // Not 127.0.0.1, which Ray swaps for the address on its route to a public DNS server.
  const address = `127.0.0.2:${await freePort()}`
  // Without this file the head asks the metadata services of three clouds where it runs, even with statistics off.
  writeFileSync(`${home}/ray_bootstrap_config.yaml`, 'max_workers: 1\n')
  writeFileSync(`${home}/log`, '')
  const env = {
    HOME: home,
    RAY_TMPDIR: home,
    RAY_AUTH_MODE: 'token',
    RAY_AUTH_TOKEN: randomBytes(32).toString('hex'),
    RAY_USAGE_STATS_ENABLED: '0',
    // With statistics off, the head still reports that they are off. This is no URL, so nothing is sent.
    RAY_USAGE_STATS_REPORT_URL: 'nowhere',
    RAY_health_check_initial_delay_ms: '0',
    RAY_health_check_period_ms: '500',
  }
  const nodes: Record<string, ChildProcess> = {}

  async function start(name, role: string[]) {
    const flags = [
      ...role,
      '--block',
      '--disable-usage-stats',
      '--num-cpus=1',
      '--num-gpus=0',
      // A TPU that it found by itself would make it ask a metadata service.
      '--resources={"TPU": 0}',
      '--object-store-memory=80000000',
      '--min-worker-port=0',
      '--max-worker-port=0',
      '--dashboard-agent-listen-port=0',
    ]
    const child = (nodes[name] = spawn(resolve(dirname(PYTHON), 'ray'), ['start', ...flags], {
      detached: true,
      env: {
        ...process.env,
        ...env,
        PYTHONUNBUFFERED: '1',
        NODE_OPTIONS: `--require ${JSON.stringify(resolve('test/scaling/mishaps.cjs'))}`,
        RAY_TEST_NODE: name,
      },
    }))
    let output = ''
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
    await vi.waitUntil(() => output.includes('block forever') || child.exitCode !== null, 90_000)
    if (child.exitCode !== null) throw new Error(`Ray did not start:\n${output}`)
  }

  function kill(name) {
    const child = nodes[name]
    delete nodes[name]
    if (child?.exitCode === null) process.kill(-child.pid!, 'SIGKILL')
  }

  function stop() {
    for (const name of Object.keys(nodes)) kill(name)
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }

  try {
    await start('head', [
      '--head',
      '--node-ip-address=127.0.0.2',
      `--port=${address.split(':')[1]}`,
      '--include-dashboard=false',
    ])
    await start('second', [`--address=${address}`, '--node-ip-address=127.0.0.3'])
  } catch (error) {
    stop()
    throw error
  }
  return {
    address,
    env,
    kill,
    stop,
    /** Clears the log, and has each mishap happen once. */
    plan(...mishaps: string[]) {
      writeFileSync(`${home}/log`, '')
      for (const [i, mishap] of mishaps.entries()) writeFileSync(`${home}/${i}.${mishap}`, '')
    },
    /** What the tasks did since. */
    log: () =>
      readFileSync(`${home}/log`, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line) as { node: string; pid: number; event: string }),
  }
}
