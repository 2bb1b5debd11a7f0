// The steps of tests that install packages, where a registry that stalls must not look like a fault of ours.
import { spawn } from 'node:child_process'
import { expect } from 'vitest'
import { childEnv } from './index.ts'
import { STARTING_ENV } from './starting-env.ts'

/** Left alone, npm waits five minutes on a silent connection, and asks for an audit that no cache can answer. */
const NPM_SETTINGS = {
  NODE_EXTRA_CA_CERTS: STARTING_ENV.NODE_EXTRA_CA_CERTS,
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_fetch_timeout: '60000',
  npm_config_fetch_retry_mintimeout: '1000',
}

/** npm repeats a request that got no answer, but not one that broke off in the middle. */
const BROKEN_DOWNLOAD = /^npm error code (EIDLETIMEOUT|ETIMEDOUT|ECONNRESET)$/m

function attempt(command, args, { env = {}, cwd = '.', seconds = 240 } = {}) {
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((done, fail) => {
    // In a group of its own, so that the scripts which npm starts end with it.
    const child = spawn(command, args, { cwd, env: childEnv({ ...NPM_SETTINGS, ...env }), detached: true })
    const printed = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text))
    child.stdin.end()
    const deadline = setTimeout(() => {
      const line = [command, ...args].join(' ')
      fail(new Error(`"${line}" did not end in ${seconds} s. It printed:\n${printed.stdout}${printed.stderr}`))
      process.kill(-child.pid!, 'SIGKILL')
    }, seconds * 1000)
    child.on('error', fail).on('close', (code, signal) => {
      clearTimeout(deadline)
      done({ status: code ?? signal, ...printed })
    })
  })
}

/** Runs a command. If it hangs, the error names it. If a download of npm's broke, and only then, it runs once more. */
export async function step(command, args, options = {}) {
  const first = await attempt(command, args, options)
  const broken = first.status !== 0 && BROKEN_DOWNLOAD.exec(first.stderr)
  if (!broken) return first
  console.warn(`A download broke with ${broken[1]}, so "${[command, ...args].join(' ')}" runs once more.`)
  return attempt(command, args, options)
}

/** What a step printed, which must have ended well. */
export async function succeed(running: ReturnType<typeof step>) {
  const { status, stdout, stderr } = await running
  expect(status, stdout + stderr).toBe(0)
  return stdout
}
