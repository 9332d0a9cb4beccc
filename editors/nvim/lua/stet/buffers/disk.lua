-- Brings buffers in line with their files. Nothing here discards unsaved text.
local cmdwin = require('stet.ui.cmdwin')
local documents = require('stet.buffers.documents')
local notify = require('stet.ui.notify')
local text = require('stet.buffers.text')

local M = {}

---@param line integer
---@param differences integer[][]
---@return integer
local function line_after_change(line, differences)
  local shift = 0
  for _, run in ipairs(differences) do
    local old_start, old_count, _, new_count = unpack(run)
    if old_start + math.max(old_count, 1) <= line then
      shift = shift + new_count - old_count
    end
  end
  return line + shift
end

---Returns the argument that keeps an encoding which `:edit` would not find again by itself.
---@param buffer integer
---@return string
local function encoding_argument(buffer)
  local name = vim.bo[buffer].fileencoding
  local detectable = name == '' or vim.bo[buffer].bomb or vim.list_contains(vim.opt.fileencodings:get(), name)
  return detectable and '' or '++enc=' .. name
end

---Reads the file again, as one undo step, leaving each cursor on the text it was on.
---@param buffer integer
function M.reload(buffer)
  local function retry()
    M.reload(buffer)
  end
  if not vim.api.nvim_buf_is_loaded(buffer) or vim.bo[buffer].modified or cmdwin.postpone(retry) then
    return
  end
  local old_lines, views = text.lines(buffer), {}
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    views[window] = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  end

  -- :checktime would prompt for a new file and keep outdated line endings, so this uses :edit.
  local undoreload, shortmess = vim.o.undoreload, vim.o.shortmess
  vim.o.undoreload, vim.o.shortmess = -1, shortmess .. 'A'
  local ok, err = pcall(vim.api.nvim_buf_call, buffer, function()
    vim.cmd('silent keepalt keepjumps edit ' .. encoding_argument(buffer))
  end)
  vim.o.undoreload, vim.o.shortmess = undoreload, shortmess
  assert(ok, err)

  local differences = next(views) and text.differences(old_lines, text.lines(buffer)) or {}
  for window, view in pairs(views) do
    view.lnum = line_after_change(view.lnum, differences)
    view.topline = view.topline > 1 and line_after_change(view.topline, differences) or 1
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
  documents.open(buffer)
end

---Closes a buffer and keeps its windows.
---@param buffer integer
---@param successor? integer The buffer that they show instead.
function M.close(buffer, successor)
  if vim.bo[buffer].modified then
    return
  end
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    successor = successor or vim.api.nvim_create_buf(true, false)
    vim.api.nvim_win_set_buf(window, successor)
  end
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_delete(buffer, {})
  end
end

---@param buffer integer
---@param path string
---@param overwritten? integer The buffer that already has that path.
function M.rename(buffer, path, overwritten)
  if overwritten then
    M.reload(overwritten)
    M.close(buffer, overwritten)
    return
  end
  local old_path = vim.api.nvim_buf_get_name(buffer)
  vim.api.nvim_buf_set_name(buffer, vim.fn.fnamemodify(path, ':.'))
  -- Renaming leaves an empty buffer behind under the old name.
  for _, other in ipairs(vim.api.nvim_list_bufs()) do
    if other ~= buffer and vim.api.nvim_buf_get_name(other) == old_path then
      vim.api.nvim_buf_delete(other, {})
    end
  end
  M.reload(buffer)
end

---@param buffer integer
---@return boolean saved
function M.save(buffer)
  local ok, err = pcall(vim.api.nvim_buf_call, buffer, function()
    vim.cmd('silent update')
  end)
  if not ok then
    notify.warn(('could not save %s: %s'):format(vim.api.nvim_buf_get_name(buffer), err))
  end
  documents.open(buffer)
  return not vim.bo[buffer].modified
end

return M
