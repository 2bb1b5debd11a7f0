import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { resolve } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { failure, folderWith, has, readJson } from '../support/index.ts'
import { step, succeed } from '../support/steps.ts'

describe.skipIf(!has.install)('a step of the install tests', () => {
  test('that hangs fails by name, with what it printed', async () => {
    expect(await failure(step('sh', ['-c', 'echo begun; sleep 60'], { seconds: 2 }))).toBe(
      '"sh -c echo begun; sleep 60" did not end in 2 s. It printed:\nbegun\n',
    )
  })

  test('that fails is not repeated', async () => {
    const cwd = folderWith()
    const { status } = await step('sh', ['-c', 'echo ran >> runs; exit 3'], { cwd })
    expect([status, readFileSync(`${cwd}/runs`, 'utf8')]).toEqual([3, 'ran\n'])
  })

  test('whose download stalls halfway is repeated, with a warning', async () => {
    const source = folderWith({ 'package.json': { name: 'tiny', version: '1.0.0' } })
    await succeed(step('npm', ['pack'], { cwd: source }))
    const tarball = readFileSync(`${source}/tiny-1.0.0.tgz`)
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const server = createServer((_, response) => {
      response.writeHead(200, { 'content-length': tarball.length })
      if (warn.mock.calls.length > 0) response.end(tarball)
      else response.write(tarball.subarray(0, 20))
    })
    await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening))
    onTestFinished(() => {
      warn.mockRestore()
      server.close().closeAllConnections()
    })

    const cwd = folderWith({ 'package.json': {} })
    const env = {
      npm_config_fetch_timeout: '5000',
      npm_config_fetch_retries: '0',
      npm_config_cache: resolve(cwd, 'cache'),
    }
    const url = `http://127.0.0.1:${(server.address() as { port: number }).port}/tiny.tgz`
    await succeed(step('npm', ['install', '--noproxy=127.0.0.1', url], { cwd, env }))
    expect(readJson(`${cwd}/node_modules/tiny/package.json`).version).toBe('1.0.0')
    expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('runs once more'))
  })
})
