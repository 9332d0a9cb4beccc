-- Dresses the windows that show a text file: diff mode, colours, labels and hunk marks.
local paint = require('stet.ui.paint')

local M = {}

local SIGN_COLUMN_WIDTH = 2
local SIDE_COLOURS = 'DiffAdd:Stet@Line,DiffChange:Stet@Line,DiffText:Stet@Text,DiffTextAdd:Stet@Text'

local namespace = vim.api.nvim_create_namespace('stet.hunks')

---@param window integer
---@param places stet.Place[]
---@return boolean
local function has_cut_line(window, places)
  return vim.api.nvim_win_call(window, function()
    local gutter = math.max(vim.wo.numberwidth, #tostring(vim.fn.line('$')) + 1) + SIGN_COLUMN_WIDTH
    for _, place in ipairs(places) do
      for _, line in ipairs(vim.api.nvim_buf_get_lines(0, math.max(place.first - 1, 0), place.last, false)) do
        if vim.fn.strdisplaywidth((line:gsub('%z', '^@'))) > vim.fn.winwidth(0) - gutter then
          return true
        end
      end
    end
    return false
  end)
end

---A dropped hunk is no difference, so a fold would hide it.
---@param draft stet.Draft
---@return boolean
local function can_fold(draft)
  local file = draft.proposal.files[draft.index]
  return file.action ~= 'create' and #draft:kept_in(file) == #file.hunks
end

---@param draft stet.Draft
---@param after integer The window of the proposed text.
---@param before? integer The window of the present text. A new file has none.
function M.arrange(draft, after, before)
  -- Wrapping puts the sides out of step, but the end of a new line must not go unseen.
  local wrap = not before or has_cut_line(after, draft:places('after'))
  for colour, window in pairs({ Added = after, Removed = before }) do
    if before then
      vim.api.nvim_win_call(window, vim.cmd.diffthis)
    end
    paint.set_window_options(window, {
      number = true,
      relativenumber = false,
      signcolumn = 'yes:1',
      conceallevel = 0,
      wrap = wrap,
      breakindent = true,
      foldenable = can_fold(draft),
      foldlevel = 0,
      foldcolumn = '0',
      foldtext = [['   ⋯ ' . (v:foldend - v:foldstart + 1) . ' unchanged lines']],
      fillchars = 'diff:╱,fold: ,eob: ',
      winhighlight = SIDE_COLOURS:gsub('@', colour) .. ',DiffDelete:StetFiller,Folded:StetDim',
    })
  end
  if before then
    paint.set_window_options(before, { winbar = paint.bar({ { ' Now' } }) })
  end
end

---Compares the sides again once a hunk is dropped or kept, and brings them back in step.
---@param draft stet.Draft
function M.recompute(draft)
  vim.cmd.diffupdate()
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    if vim.wo[window].diff then
      paint.set_window_options(window, { foldenable = can_fold(draft) })
    end
  end
  if vim.wo.diff and vim.fn.mode() == 'n' then
    vim.cmd('normal! zvzz')
  end
end

---Neovim may split the same change differently, so each hunk that can be dropped is marked.
---@param draft stet.Draft
---@param buffer integer
local function mark_hunks(draft, buffer)
  local last_line = vim.api.nvim_buf_line_count(buffer)
  for _, place in ipairs(draft:places('after')) do
    local hunk, first = place.hunk, math.max(math.min(place.first, last_line), 1)
    ---@type vim.api.keyset.set_extmark
    local mark = { end_row = math.max(math.min(place.last, last_line), first) - 1, priority = 1 }
    if draft.dropped[hunk.id] then
      mark.sign_text, mark.sign_hl_group = '▎', 'StetDim'
      mark.virt_text =
        { { (' ✗ dropped +%d -%d '):format(hunk.new_lines, hunk.old_lines), 'StetRiskMedium' } }
      mark.virt_text_pos = 'right_align'
    elseif hunk.new_lines == 0 then
      mark.sign_text, mark.sign_hl_group = '▔', 'StetBad'
    else
      mark.sign_text, mark.sign_hl_group = '▎', 'StetGood'
    end
    vim.api.nvim_buf_set_extmark(buffer, namespace, first - 1, 0, mark)
  end
end

---Brings the labels and marks in the window of the proposed text up to date.
---@param draft stet.Draft
---@param window integer
function M.annotate(draft, window)
  local pane = draft.panes[draft.index]
  local amended = pane:amended()
  local remark = amended and 'amended by you'
    or draft:editable(draft.index) and 'you can edit this side'
    or 'a later step changes this file'
  local bar = {
    { draft.proposal.files[draft.index].action == 'create' and ' New file' or ' Proposed' },
    { pane.note and '  ' .. pane.note or '', 'StetWarning' },
    { '  ' .. remark, 'StetDim' },
  }
  paint.set_window_options(window, { winbar = paint.bar(bar) })
  vim.api.nvim_buf_clear_namespace(pane.after, namespace, 0, -1)
  if not amended then
    mark_hunks(draft, pane.after)
  end
end

return M
