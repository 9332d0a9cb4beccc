-- Moving through the proposal on screen, and choosing the parts of it to keep.
local diff = require('stet.review.diff')
local heading = require('stet.review.heading')
local notify = require('stet.ui.notify')
local view = require('stet.review.view')

local M = {}

---@return stet.Draft?
local function shown_edit()
  local draft = view.focused() and view.draft() or nil
  if not draft then
    notify.info('no review is on screen; :Stet opens one')
  end
  return draft and draft.proposal.kind == 'edit' and not draft.deciding and draft or nil
end

---@param index? integer
---@param on_shown? fun(draft: stet.Draft)
function M.open_file(index, on_shown)
  local draft = shown_edit()
  if not (draft and index) then
    return
  end
  draft:load(index, function()
    if view.focused() and view.draft() == draft then
      draft.index = index
      view.show(draft)
      if on_shown then
        on_shown(draft)
      end
    end
  end)
end

---@param draft stet.Draft
---@param step 1|-1
---@return integer
local function neighbour(draft, step)
  return (draft.index + step - 1) % #draft.proposal.files + 1
end

---@param step 1|-1
function M.step_file(step)
  local draft = shown_edit()
  if draft then
    M.open_file(neighbour(draft, step))
  end
end

---Goes to the next or previous hunk, dropped ones included, and on into the neighbouring file.
---@param step 1|-1
function M.step_hunk(step)
  local draft = shown_edit()
  if not draft then
    return
  end
  local window, side = view.active_side()
  local line = vim.api.nvim_win_get_cursor(window)[1]
  if draft:amended(draft.index) then
    vim.api.nvim_set_current_win(window)
    vim.cmd('silent! normal! ' .. (step == 1 and ']c' or '[c'))
    if vim.fn.line('.') ~= line then
      return
    end
  elseif draft.panes[draft.index] then
    local places, last_line = draft:places(side), vim.fn.line('$', window)
    for number = step == 1 and 1 or #places, step == 1 and #places or 1, step do
      if (math.min(places[number].first, last_line) - line) * step > 0 then
        view.go_to_line(places[number].first)
        return
      end
    end
  end
  M.open_file(neighbour(draft, step), function()
    local places = draft:places('after')
    if step == -1 and #places > 0 and draft.panes[draft.index] then
      view.go_to_line(places[#places].first)
    end
  end)
end

---@param draft stet.Draft
---@param index integer
---@param hunks stet.Hunk[]
---@param dropped boolean
local function choose(draft, index, hunks, dropped)
  local earlier = vim.deepcopy(draft.dropped)
  draft:set_dropped(hunks, dropped)
  draft:load(index, function(err)
    if err then
      draft.dropped = earlier
      notify.failure(err)
    elseif view.focused() and view.draft() == draft then
      diff.recompute(draft)
    end
    view.refresh()
  end, draft:amended(index))
end

---Drops the file under the cursor, or keeps it again.
function M.toggle_file()
  local draft = shown_edit()
  if not draft then
    return
  end
  local index = view.file_under_cursor() or draft.index
  local file, amended = draft.proposal.files[index], draft:amended(index)
  if amended then
    notify.info('dropped; u on the right side brings your text back')
  end
  choose(draft, index, file.hunks, amended or #draft:kept_in(file) > 0)
end

---Drops the hunk nearest the cursor, or keeps it again.
function M.toggle_hunk()
  local draft = shown_edit()
  if not draft then
    return
  elseif not draft.panes[draft.index] then
    M.toggle_file()
    return
  end
  local window, side = view.active_side()
  if draft:amended(draft.index) then
    -- The proposal's hunks no longer describe this text, so the diff on screen is used.
    vim.api.nvim_win_call(window, function()
      vim.cmd(side == 'after' and 'silent! diffget' or 'silent! diffput')
    end)
    view.refresh()
    return
  end
  local line, nearest, least = vim.api.nvim_win_get_cursor(window)[1], nil, math.huge
  for _, place in ipairs(draft:places(side)) do
    local distance = math.max(place.first - line, line - place.last, 0)
    if distance < least then
      nearest, least = place.hunk, distance
    end
  end
  if nearest then
    choose(draft, draft.index, { nearest }, not draft.dropped[nearest.id])
  end
end

function M.list_files()
  local draft = shown_edit()
  if not draft then
    return
  end
  require('stet.ui.list').open({
    title = 'Files',
    items = draft.proposal.files,
    selected = draft.index,
    row = function(_, index)
      return heading.file_row(draft, index)
    end,
    actions = {
      {
        key = '<CR>',
        label = 'show',
        run = function(_, index)
          M.open_file(index)
        end,
      },
    },
  })
end

return M
