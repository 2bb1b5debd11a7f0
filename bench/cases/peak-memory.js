import { readFileSync } from 'node:fs'

/** The peak resident memory, in bytes, of this process plus that of each process that it started. Linux only. */
export function peakMemory() {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ').filter(Boolean)
  const peak = (pid) => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024
  return [process.pid, ...children].reduce((sum, pid) => sum + peak(pid), 0)
}
