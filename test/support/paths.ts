export const SHARED = '../shared'
export const DATA = `${SHARED}/data`
export const SAMPLE = 'examples/data'
export const SWIFTSHADER = '/usr/lib/chromium/vk_swiftshader_icd.json'
export const PYTHON = process.platform === 'win32' ? '.venv/Scripts/python.exe' : '.venv/bin/python'
