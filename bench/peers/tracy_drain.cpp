// Stands in for tracy-capture, which is not packaged. It connects to a client on loopback, takes its whole stream, and
// prints how many zones began, how many ended, and the bytes that were sent. It decodes only while the stream is idle,
// so as to take little of the CPU from the client.
#ifdef TRACY_ENABLE // the linter runs without Tracy's headers

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

#include <common/TracyProtocol.hpp>
#include <common/TracyQueue.hpp>
#include <lz4.h>

namespace
{

constexpr uint16_t port = 8086;
constexpr int idle_ms = 50;

[[noreturn]] void fail(const char *why)
{
    std::fprintf(stderr, "tracy_drain: %s\n", why);
    std::exit(1);
}

class connection
{
  public:
    connection()
    {
        sockaddr_in address = {};

        address.sin_family = AF_INET;
        address.sin_port = htons(port);
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        for (int tries = 0; tries < 2000; tries++) {
            fd = socket(AF_INET, SOCK_STREAM, 0);
            if (connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0)
                return;
            close(fd);
            usleep(10000);
        }
        fail("no client listens");
    }

    template <typename T> void put(const T &value) const
    {
        if (send(fd, &value, sizeof value, MSG_NOSIGNAL) != sizeof value)
            fail("the client hung up");
    }

    void take(void *into, size_t bytes) const
    {
        if (recv(fd, into, bytes, MSG_WAITALL) != static_cast<ssize_t>(bytes))
            fail("the stream ended early");
    }

    template <typename T> T take() const
    {
        T value;

        take(&value, sizeof value);
        return value;
    }

    bool is_idle() const
    {
        pollfd wanted = {fd, POLLIN, 0};

        return poll(&wanted, 1, idle_ms) == 0;
    }

  private:
    int fd = -1;
};

class decoder
{
  public:
    size_t begun = 0, ended = 0;
    bool terminated = false;

    void decode(const std::vector<char> &frame)
    {
        char *text = window + history_bytes;
        int length = LZ4_decompress_safe_usingDict(frame.data(), text, static_cast<int>(frame.size()),
                                                   tracy::TargetFrameSize, window, history_bytes);

        if (length < 0)
            fail("a frame is damaged");
        for (const char *item = text; item < text + length;)
            item += count(item);
        std::memmove(window, window + length, history_bytes);
    }

  private:
    // A frame may refer to this much of what came before it.
    static constexpr int history_bytes = 65536;
    char window[history_bytes + tracy::TargetFrameSize] = {};

    // Returns the item's size.
    size_t count(const char *item)
    {
        using tracy::QueueType;
        auto type = static_cast<QueueType>(*item);
        uint16_t string_bytes = 0;

        if (type >= QueueType::StringData)
            fail("the client answered a question that was not asked");
        begun += type == QueueType::ZoneBegin;
        ended += type == QueueType::ZoneEnd;
        terminated |= type == QueueType::Terminate;
        if (type != QueueType::SingleStringData && type != QueueType::SecondStringData)
            return tracy::QueueDataSize[static_cast<size_t>(type)];
        std::memcpy(&string_bytes, item + sizeof(tracy::QueueHeader), sizeof string_bytes);
        return sizeof(tracy::QueueHeader) + sizeof string_bytes + string_bytes;
    }
};

} // namespace

int main()
{
    static decoder zones;
    connection client;
    std::deque<std::vector<char>> frames;
    size_t bytes = 0;

    client.put(tracy::HandshakeShibboleth);
    client.put(uint32_t{tracy::ProtocolVersion});
    if (client.take<tracy::HandshakeStatus>() != tracy::HandshakeWelcome)
        fail("the client refused");
    client.take<tracy::WelcomeMessage>();
    while (!zones.terminated) {
        if (client.is_idle()) {
            for (; !frames.empty(); frames.pop_front())
                zones.decode(frames.front());
        } else {
            frames.emplace_back(client.take<tracy::lz4sz_t>());
            client.take(frames.back().data(), frames.back().size());
            bytes += sizeof(tracy::lz4sz_t) + frames.back().size();
        }
    }
    client.put(tracy::ServerQueryPacket{tracy::ServerQueryTerminate, 0, 0});
    std::printf("%zu %zu %zu\n", zones.begun, zones.ended, bytes);
    return 0;
}

#endif
