-- Running commands: their live output, their list, and stopping them.
local format = require('stet.ui.format')
local notify = require('stet.ui.notify')
local paint = require('stet.ui.paint')
local sidecar = require('stet.sidecar')
local state = require('stet.state')

local M = {}

local MAX_OUTPUT_LINES = 5000
local MAX_LINE_BYTES = 4000
local MAX_ENDED_JOBS = 10
local OUTPUT_HEIGHT = 10

local outputs = {} ---@type table<string, integer> Buffers by job id.
local expected = {} ---@type table<string, true> Commands that the person approved, and so wants to watch.
local window ---@type integer?

---@param job stet.Job
---@return stet.Span
local function outcome(job)
  if job.running then
    return { 'running', 'StetWarning' }
  elseif not job.exit_code or job.exit_code < 0 then
    return { 'stopped', 'StetBad' }
  end
  return { 'exit ' .. job.exit_code, job.exit_code == 0 and 'StetGood' or 'StetBad' }
end

---@param job stet.Job
local function label_windows(job)
  local bar = { { ' ' }, outcome(job), { '  $ ', 'StetDim' }, { format.truncate(job.command, 60) } }
  if job.running then
    vim.list_extend(bar, { { '   :Stet stop', 'StetKey' } })
  end
  for _, showing in ipairs(vim.fn.win_findbuf(outputs[job.job_id])) do
    paint.set_window_options(showing, { winbar = paint.bar(bar) })
  end
end

---@param job_id string
local function stop(job_id)
  sidecar.ask('stet/stopJob', { job_id = job_id })
end

---@param job_id string
---@return integer buffer
local function output_of(job_id)
  if not (outputs[job_id] and vim.api.nvim_buf_is_loaded(outputs[job_id])) then
    local buffer = paint.scratch_buffer()
    vim.bo[buffer].bufhidden, vim.bo[buffer].filetype = 'hide', 'stet-output'
    vim.api.nvim_buf_set_name(buffer, ('stet://output/%d'):format(buffer))
    vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true })
    vim.keymap.set('n', '<C-c>', function()
      stop(job_id)
    end, { buffer = buffer, desc = 'stet: stop this command' })
    outputs[job_id] = buffer
  end
  return outputs[job_id]
end

---@param job stet.Job
---@param enter boolean
local function show_output(job, enter)
  local buffer = output_of(job.job_id)
  if
    window
    and vim.api.nvim_win_is_valid(window)
    and vim.bo[vim.fn.winbufnr(window)].filetype == 'stet-output'
  then
    pcall(vim.api.nvim_win_close, window, true)
  end
  window = vim.api.nvim_open_win(buffer, enter, { split = 'below', win = -1, height = OUTPUT_HEIGHT })
  paint.plain_window(window)
  paint.set_window_options(
    window,
    { winfixheight = true, diff = false, scrollbind = false, cursorbind = false }
  )
  vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  label_windows(job)
end

---Has the output of this command shown when it starts.
---@param command string
function M.expect(command)
  expected[command] = true
end

local function forget_old_jobs()
  local ended = vim.tbl_filter(function(job)
    return not job.running and #vim.fn.win_findbuf(outputs[job.job_id]) == 0
  end, state.jobs)
  for index = 1, #ended - MAX_ENDED_JOBS do
    local job = ended[index]
    pcall(vim.api.nvim_buf_delete, outputs[job.job_id], { force = true })
    outputs[job.job_id] = nil
    state.jobs = vim.tbl_filter(function(other)
      return other ~= job
    end, state.jobs)
  end
end

---@param params { job: stet.Job }
function M.on_changed(params)
  local job, position = params.job, #state.jobs + 1
  for index, known in ipairs(state.jobs) do
    position = known.job_id == job.job_id and known.running and index or position
  end
  state.jobs[position] = job
  output_of(job.job_id)
  if expected[job.command] then
    expected[job.command] = nil
    show_output(job, false)
  end
  label_windows(job)
  forget_old_jobs()
  state.announce()
end

---@param params { job_id: string, text: string }
function M.on_output(params)
  local buffer = output_of(params.job_id)
  local last_line = vim.api.nvim_buf_line_count(buffer)
  local following = vim.tbl_filter(function(showing)
    return vim.api.nvim_win_get_cursor(showing)[1] == last_line
  end, vim.fn.win_findbuf(buffer))

  local unfinished = vim.api.nvim_buf_get_lines(buffer, -2, -1, true)[1]
  local lines = vim.split(unfinished .. params.text, '\r?\n')
  for index, line in ipairs(lines) do
    lines[index] = line:sub(-MAX_LINE_BYTES)
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, -2, -1, true, lines)
  local excess = vim.api.nvim_buf_line_count(buffer) - MAX_OUTPUT_LINES
  if excess > 0 then
    vim.api.nvim_buf_set_lines(buffer, 0, excess, true, {})
  end
  vim.bo[buffer].modifiable = false
  for _, showing in ipairs(following) do
    vim.api.nvim_win_set_cursor(showing, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---Commands end with the sidecar, and the next one may use the same ids again.
function M.on_sidecar_exit()
  for _, job in ipairs(state.running_jobs()) do
    job.running = false
    label_windows(job)
  end
  for _, buffer in pairs(outputs) do
    if vim.api.nvim_buf_is_valid(buffer) and #vim.fn.win_findbuf(buffer) == 0 then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
  state.jobs, outputs, expected = {}, {}, {}
end

function M.list()
  require('stet.ui.list').open({
    title = 'Commands',
    items = vim.iter({ unpack(state.jobs) }):rev():totable(),
    empty = 'no command has run',
    row = function(job)
      return { outcome(job), { format.truncate(job.command, 60) }, { job.caller, 'StetDim' } }
    end,
    actions = {
      {
        key = '<CR>',
        label = 'output',
        run = function(job)
          show_output(job, true)
        end,
      },
      {
        key = 's',
        label = 'stop',
        run = function(job)
          stop(job.job_id)
        end,
      },
    },
  })
end

---Stops a command: the one named, else the only one running. With several, it lists them.
---@param job_id? string
function M.stop(job_id)
  local running = state.running_jobs()
  if job_id or #running == 1 then
    stop(job_id or running[1].job_id)
  elseif #running == 0 then
    notify.info('no command is running')
  else
    M.list()
  end
end

return M
