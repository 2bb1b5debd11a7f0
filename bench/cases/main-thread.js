import { readFileSync } from 'node:fs'

/** User and system time, in Linux's ticks. */
function ticksOf(path) {
  const fields = readFileSync(path, 'utf8').split(') ').at(-1).split(' ')
  return Number(fields[11]) + Number(fields[12])
}

/** Gives a function that tells the main thread's share of this process's processor time from now on. */
export function mainThreadShare() {
  const now = () => [`/proc/self/task/${process.pid}/stat`, '/proc/self/stat'].map(ticksOf)
  const [mainBefore, allBefore] = now()
  return () => {
    const [main, all] = now()
    return (main - mainBefore) / (all - allBefore)
  }
}
