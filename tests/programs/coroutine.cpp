// A scope that is held across co_await, and resumed on another thread.
#include <coroutine>
#include <thread>

#include <lapse/lapse.h>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_never initial_suspend()
        {
            return {};
        }
        std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

static Task suspend_in_scope()
{
    LAPSE_SCOPE("held");
    co_await std::suspend_always{};
}

static Task begin_task()
{
    LAPSE_SCOPE("start");
    return suspend_in_scope();
}

int main()
{
    Task task = begin_task();

    std::thread([&] {
        LAPSE_SCOPE("resume");
        task.handle.resume();
        LAPSE_SCOPE("after");
    }).join();
    LAPSE_SCOPE("later");
}
