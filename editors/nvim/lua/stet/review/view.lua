-- The review's tab page: a heading over a native diff or a card. It shows a draft and decides nothing.
local card = require('stet.review.card')
local config = require('stet.config')
local diff = require('stet.review.diff')
local heading = require('stet.review.heading')
local paint = require('stet.ui.paint')

local M = {}

---@class stet.View
---@field tab integer
---@field draft stet.Draft
---@field heading integer A window, as are `main` and `side`.
---@field main integer The `after` buffer or the card.
---@field side? integer The `before` buffer.
---@field file_at table<integer, integer>
---@field origin integer The window to go back to.
---@field from_terminal boolean

local view ---@type stet.View?
local group = vim.api.nvim_create_augroup('stet.view', {})

---Returns the draft in the review's tab page, current or not.
---@return stet.Draft?
function M.draft()
  return view and view.draft
end

---@return boolean
function M.focused()
  return view ~= nil and view.tab == vim.api.nvim_get_current_tabpage()
end

---Returns the window that the review's keys act on, and which side of the change it shows.
---@return integer window
---@return 'before'|'after'
function M.active_side()
  local current = assert(view, 'no review is open')
  if vim.api.nvim_get_current_win() == current.side then
    return current.side, 'before'
  end
  return current.main, 'after'
end

---@return integer? index The file whose row in the heading has the cursor.
function M.file_under_cursor()
  return view and vim.api.nvim_get_current_win() == view.heading and view.file_at[vim.fn.line('.')] or nil
end

---@param buffer integer
local function map_keys(buffer)
  for action, key in pairs(config.options.keys) do
    if key then
      local options = { buffer = buffer, nowait = true, desc = 'stet: ' .. action }
      vim.keymap.set('n', key, ('<Plug>(stet-%s)'):format(action), options)
    end
  end
end

---@param window integer
---@param buffer integer
local function display(window, buffer)
  paint.set_window_options(window, { winfixbuf = false })
  vim.api.nvim_win_set_buf(window, buffer)
  paint.set_window_options(window, { winfixbuf = true })
  map_keys(buffer)
end

---Redraws all that depends on the draft's choices or on the queue.
function M.refresh()
  if not (view and vim.api.nvim_win_is_valid(view.heading) and vim.api.nvim_win_is_valid(view.main)) then
    return
  end
  local draft, lines = view.draft, nil
  lines, view.file_at = heading.lines(draft, vim.api.nvim_win_get_width(view.heading))
  paint.buffer(vim.api.nvim_win_get_buf(view.heading), lines)
  local height = vim.api.nvim_win_text_height(view.heading, {}).all
  vim.api.nvim_win_set_height(view.heading, math.min(height, math.floor(vim.o.lines / 2)))
  vim.api.nvim_win_call(view.heading, function()
    vim.fn.winrestview({ topline = 1 })
  end)

  local pane = draft.panes[draft.index]
  if pane and vim.api.nvim_win_get_buf(view.main) == pane.after then
    diff.annotate(draft, view.main)
  end
end

---Closes the view and leaves its proposal in the queue.
function M.close()
  local closing, was_focused = view, M.focused()
  view = nil
  vim.api.nvim_clear_autocmds({ group = group })
  if not (closing and vim.api.nvim_tabpage_is_valid(closing.tab)) then
    return
  end
  if #vim.api.nvim_list_tabpages() == 1 then
    vim.cmd.tabnew()
  end
  vim.cmd(vim.api.nvim_tabpage_get_number(closing.tab) .. 'tabclose!')
  if was_focused and vim.api.nvim_win_is_valid(closing.origin) then
    vim.api.nvim_set_current_win(closing.origin)
    vim.cmd(closing.from_terminal and 'startinsert' or 'stopinsert')
  end
end

---@param draft stet.Draft
---@return stet.View
local function open_tab(draft)
  local origin, from_terminal = vim.api.nvim_get_current_win(), vim.api.nvim_get_mode().mode == 't'
  vim.cmd.stopinsert()
  vim.cmd('tab sbuffer ' .. paint.scratch_buffer())
  vim.cmd.diffoff()
  local main, buffer = vim.api.nvim_get_current_win(), paint.scratch_buffer()
  vim.api.nvim_buf_set_name(buffer, 'stet://review')
  local top = vim.api.nvim_open_win(buffer, false, { split = 'above', win = main, height = 3 })
  paint.plain_window(top)
  paint.set_window_options(top, { winfixheight = true, winfixbuf = true, winbar = '', statusline = '%=' })
  paint.set_window_options(
    top,
    { fillchars = 'eob: ,stl:─,stlnc:─', winhighlight = 'StatusLine:StetFiller,StatusLineNC:StetFiller' }
  )
  map_keys(buffer)
  vim.keymap.set('n', '<CR>', function()
    require('stet.review.browse').open_file(M.file_under_cursor())
  end, { buffer = buffer, desc = 'stet: show this file' })
  vim.bo[buffer].filetype = 'stet-review'

  vim.api.nvim_create_autocmd({ 'TextChanged', 'InsertLeave', 'VimResized', 'TabEnter' }, {
    group = group,
    callback = function()
      if M.focused() then
        M.refresh()
      end
    end,
  })
  vim.api.nvim_create_autocmd('WinClosed', {
    group = group,
    callback = function(event)
      local closed = view
      if
        closed and vim.list_contains({ closed.heading, closed.main, closed.side }, tonumber(event.match))
      then
        vim.schedule(function()
          if view == closed then
            M.close()
          end
        end)
      end
    end,
  })
  return {
    tab = vim.api.nvim_get_current_tabpage(),
    draft = draft,
    heading = top,
    main = main,
    file_at = {},
    origin = origin,
    from_terminal = from_terminal,
  }
end

---Moves the cursor to a line of the side in use, with both sides in step.
---@param line integer
function M.go_to_line(line)
  local window = M.active_side()
  vim.api.nvim_set_current_win(window)
  vim.api.nvim_win_set_cursor(window, { math.max(math.min(line, vim.fn.line('$')), 1), 0 })
  vim.cmd('normal! ^zv')
  if vim.fn.winline() > vim.fn.winheight(0) / 2 then
    vim.cmd('normal! zz')
  end
end

---Shows the draft's current file, which must be loaded, and moves to the review's tab page.
---@param draft stet.Draft
function M.show(draft)
  if view and not (vim.api.nvim_win_is_valid(view.heading) and vim.api.nvim_win_is_valid(view.main)) then
    M.close()
  end
  view = view or open_tab(draft)
  view.draft = draft
  vim.api.nvim_set_current_win(view.main)
  vim.cmd('diffoff!')
  local side = view.side
  view.side = nil
  if side and vim.api.nvim_win_is_valid(side) then
    vim.api.nvim_win_close(side, true)
  end

  local pane = draft.panes[draft.index]
  if pane then
    display(view.main, pane.after)
    if draft.proposal.files[draft.index].action ~= 'create' then
      view.side = vim.api.nvim_open_win(pane.before, false, { split = 'left', win = view.main })
      display(view.side, pane.before)
    end
    diff.arrange(draft, view.main, view.side)
  else
    local buffer = paint.scratch_buffer()
    paint.buffer(buffer, card.lines(draft))
    display(view.main, buffer)
    vim.api.nvim_buf_set_name(buffer, 'stet://' .. draft.proposal.tool)
    paint.plain_window(view.main)
    paint.set_window_options(view.main, { winbar = '' })
    vim.bo[buffer].filetype = 'stet-review'
  end
  M.refresh()
  local first = pane and draft:places('after')[1]
  if first then
    M.go_to_line(first.first)
  end
end

return M
