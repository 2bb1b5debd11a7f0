// Loaded into the tasks of the test cluster. It logs what each does, and makes a planned mishap happen to one of them.
const fs = require('node:fs')

const { HOME, RAY_TEST_NODE: node } = process.env

function log(event) {
  fs.appendFileSync(`${HOME}/log`, `${JSON.stringify({ node, pid: process.pid, event })}\n`)
}

function claim(mishap) {
  for (const name of fs.readdirSync(HOME).filter((each) => each.endsWith(`.${mishap}`))) {
    try {
      fs.unlinkSync(`${HOME}/${name}`)
      log(mishap)
      return true
    } catch {
      // Another task was first.
    }
  }
  return false
}

if (process.argv[1].endsWith('worker.js')) {
  const { open } = fs.promises
  fs.promises.open = (path, ...rest) => {
    if (!/\.jsonl/.test(path)) return open(path, ...rest)
    if (claim('worker-dies')) process.kill(process.ppid, 'SIGKILL')
    else if (!claim(`${node}-hangs`)) return open(path, ...rest)
    return new Promise(() => {})
  }
  require('node:module').syncBuiltinESMExports()

  const write = process.stdout.write.bind(process.stdout)
  process.stdout.write = (answer, done) => {
    if (claim('node-dies')) return write(answer.slice(0, answer.length / 2), () => process.kill(process.pid, 'SIGKILL'))
    log('answered')
    return write(answer, done)
  }
}
